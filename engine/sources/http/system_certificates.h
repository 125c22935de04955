#pragma once

#include <string_view>

namespace shoal {

// The system's root certificates in PEM, where its TLS library would otherwise check none. Empty elsewhere.
// Thread-safe. The text lasts as long as the process.
std::string_view roots_to_check_by();

}  // namespace shoal

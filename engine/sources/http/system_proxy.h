// The proxy that the operating system's settings name.
#pragma once

#include <string>

namespace shoal {

// As libcurl spells it. Empty if there is none for this URL, or if the environment's variables decide, which
// libcurl reads itself. Thread-safe. The first call for a host may wait while the system runs its script.
std::string system_proxy_for(const std::string& url);

}  // namespace shoal

#pragma once

#include "protocol/bytes.h"

namespace shoal {

// The value of a Content-MD5 header. Some stores take the signed SHA-256 on trust, but all compare this.
// Empty where OpenSSL is set to have no MD5. Pure.
std::string content_md5(ByteView bytes);

}  // namespace shoal

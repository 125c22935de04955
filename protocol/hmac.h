#pragma once

#include "protocol/hash.h"

namespace shoal {

// HMAC-SHA-256. Pure.
Hash hmac_sha256(ByteView key, ByteView message);

}  // namespace shoal

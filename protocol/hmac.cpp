#include "protocol/hmac.h"

#include <openssl/hmac.h>

#include "protocol/error.h"

namespace shoal {

Hash hmac_sha256(ByteView key, ByteView message) {
  Hash code;
  if (HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), message.data(), message.size(),
           code.bytes.data(), nullptr) == nullptr)
    fail(ErrorCode::bug, "OpenSSL cannot use HMAC; check its configuration");
  return code;
}

}  // namespace shoal

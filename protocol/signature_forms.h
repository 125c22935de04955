// The forms in which a KMS or HSM hands back a signature. Pure.
#pragma once

#include "protocol/keys.h"

namespace shoal {

// The signature of `message` by `key`, as documents store it. `answer` may be binary, hexadecimal or base64,
// and for ECDSA either DER or r and s end to end. Throws `usage` if no reading of it verifies.
Bytes find_signature(const PublicKey& key, ByteView message, ByteView answer);

}  // namespace shoal

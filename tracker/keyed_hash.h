// SipHash-2-4. Without its key, nobody can predict a hash or craft a collision.
#pragma once

#include "protocol/bytes.h"

namespace shoal::tracker {

// Thread-safe.
class KeyedHash {
 public:
  // With a new secret key.
  KeyedHash();
  KeyedHash(uint64_t key_low, uint64_t key_high) : key_low_(key_low), key_high_(key_high) {}

  uint64_t operator()(ByteView bytes) const;

 private:
  uint64_t key_low_;
  uint64_t key_high_;
};

}  // namespace shoal::tracker

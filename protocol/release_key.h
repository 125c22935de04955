// What names and opens a sealed release. protocol/seal.h has the cryptography.
#pragma once

#include "protocol/hash.h"

namespace shoal {

struct ReleaseKey {
  Hash value;

  // Public, and tells nothing of the key.
  uint64_t id() const;
  bool operator==(const ReleaseKey&) const = default;
};

// What a channel says of a sealed release from the start.
struct Seal {
  Hash salt;  // with the studio's secret, gives the key
  uint64_t key_id = 0;

  bool operator==(const Seal&) const = default;
};

// A sealed piece is this much longer than its plain bytes: a key's id, a nonce and a tag.
inline constexpr size_t kSealOverhead = 8 + 12 + 16;

}  // namespace shoal

// How a studio's command turns a key set into its successor. All functions are pure.
#pragma once

#include <optional>

#include "protocol/key_set.h"

namespace shoal {

struct KeyChange {
  std::vector<PublicKey> add_roots;
  std::vector<PublicKey> add_signers;
  // Each is a key's id in hexadecimal, or at least its first kShortIdSize digits.
  std::vector<std::string> remove_roots;
  std::vector<std::string> remove_signers;
  std::vector<std::string> revoke;    // from every role, for ever
  std::optional<uint32_t> threshold;  // by default as before, and at first more than half of the roots
};

inline constexpr size_t kShortIdSize = 16;
std::string short_id(const Hash& id);

// For a title's first set, `current` has only a title. Throws `usage` for an unknown key, for a change that
// changes nothing, and as check_succession() does.
KeySet next_key_set(const KeySet& current, const KeyChange& change);

// Throws `usage` if `next` would lock the studio out, stop an installed release, or forget a revocation.
void check_succession(const KeySet& current, const KeySet& next);

}  // namespace shoal

#pragma once

#include <optional>
#include <tuple>

#include "protocol/object.h"
#include "protocol/release_key.h"

namespace shoal {

// A release as a channel names it: enough to fetch all of it and to check every byte.
struct Offer {
  std::string version;
  Hash release;
  ObjectRef layout;
  std::string channel;          // a version means one release only within it
  uint64_t first_sequence = 0;  // of that channel when it first offered the version, which orders versions
  std::string requirements;     // as protocol/requirements.h writes them
  std::optional<Seal> seal;
  // In a channel, once the studio has unlocked it; in an install's state, also if its host handed it over.
  std::optional<ReleaseKey> key;

  bool is_locked() const { return seal && !key; }

  // Learning its key does not make it another offer.
  bool operator==(const Offer& other) const {
    const auto identity = [](const Offer& of) {
      return std::tie(of.version, of.release, of.layout, of.channel, of.first_sequence, of.requirements,
                      of.seal);
    };
    return identity(*this) == identity(other);
  }
};

}  // namespace shoal

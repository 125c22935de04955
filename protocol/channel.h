// A channel says which release players should have; its history lists all that it ever offered.
// All functions are pure, and those that read throw `damaged` or `untrusted`.
#pragma once

#include <map>
#include <optional>

#include "protocol/key_set.h"
#include "protocol/offer.h"

namespace shoal {

// The only order that channels have. Clocks and version strings play no part.
struct ChannelPosition {
  uint32_t key_set = 0;
  uint64_t sequence = 0;

  bool operator==(const ChannelPosition&) const = default;
  bool is_after(const ChannelPosition& other) const {
    return std::pair(key_set, sequence) > std::pair(other.key_set, other.sequence);
  }
};

// Each key set has its own range of sequences, so whatever a stolen key signs comes before the next set's.
inline constexpr uint64_t last_sequence(uint32_t key_set) {
  return key_set * uint64_t{1'000'000'000};
}

inline constexpr uint32_t kEveryone = 10'000;

// Which devices get an offer that is not yet for all.
struct Rollout {
  uint32_t share = 0;          // of kEveryone
  Hash cohort;                 // with a device's id, gives its place
  std::vector<Hash> replaces;  // devices that had one of these releases get it, whatever their place

  bool operator==(const Rollout&) const = default;
};
using Rollouts = std::map<std::string, Rollout>;  // by version

struct Channel {
  ChannelPosition position;
  std::vector<Offer> offers;  // a device takes the first that suits it; never empty
  std::vector<std::string> mirrors;
  ObjectRef history;
  std::vector<std::string> trackers;
  bool peers_off = false;
  Rollouts rollouts;
  std::vector<Hash> withdrawn;  // the latest first
  // Releases that the channel first offered before this version may not start.
  std::string min_version;
  uint64_t min_sequence = 0;
  int64_t expires_at = 0;  // in seconds since 1970, or 0 for never
  uint32_t lifetime = 0;   // the seconds for which each signing makes it valid

  bool operator==(const Channel&) const = default;
};

Bytes sign_channel(const Channel& channel, const std::string& name, const std::string& title,
                   const PrivateKey& key);
Channel open_channel(ByteView file, const std::string& name, const KeySet& keys);

// For a payload that was verified before.
Channel decode_channel(ByteView payload);

struct HistoryPage {
  static constexpr size_t kCapacity = 256;

  std::vector<Offer> offers;  // the newest first
  std::optional<ObjectRef> older;
  // The channel's offers, and behind them those that come back if one is halted or withdrawn.
  std::vector<Offer> lineup;
  Rollouts rollouts;
};

Bytes encode_history(const HistoryPage& page);
HistoryPage decode_history(ByteView object);

}  // namespace shoal

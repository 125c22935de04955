// A channel says which release players should have; its history lists all that it ever offered.
// All functions are pure, and those that read throw `damaged` or `untrusted`.
#pragma once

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

struct Channel {
  ChannelPosition position;
  std::vector<Offer> offers;  // the newest first; never empty
  std::vector<std::string> mirrors;
  ObjectRef history;
  std::vector<std::string> trackers;
  bool peers_off = false;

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
};

Bytes encode_history(const HistoryPage& page);
HistoryPage decode_history(ByteView object);

}  // namespace shoal

// How a studio's command turns a channel into its successor.
#pragma once

#include "engine/publish/config.h"
#include "engine/sources/source.h"
#include "protocol/seal.h"

namespace shoal {

struct RolloutRequest {
  std::optional<uint32_t> share;  // of kEveryone; by default all, or what the replaced version has
  std::string replaces;           // a version whose players get this one first
};

// It holds no trace of the channel, so it can be applied to whatever another publisher left.
struct ChannelChange {
  std::optional<Offer> offer;
  RolloutRequest rollout;  // of that offer
  std::string withdraws;   // a version
  ChannelSettings settings;
  KeyRing unlocks;  // are published for the releases that they open
};

struct Revision {
  Channel channel;  // its position and `history` are still the old ones
  HistoryPage history;
  bool starts_history_anew = false;  // since the source had no good copy of its newest page
};

// Reads the history from `source` and writes nothing. `before` is null for a new channel, which needs an
// offer. Throws `no_release` for an unknown version, and `usage` for a change that would strand players.
Revision revise_channel(Source& source, const std::string& name, const Channel* before,
                        const ChannelChange& change);

// Reads "10", "0.5" or "10%" as a share of kEveryone. Throws `usage`.
uint32_t parse_share(std::string_view percent);

}  // namespace shoal

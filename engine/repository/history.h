// All that a channel stands on besides its releases' objects, for whoever copies, checks or collects it.
#pragma once

#include "engine/sources/source.h"
#include "protocol/channel.h"

namespace shoal {

struct ChannelVersion {
  std::string channel;
  std::string version;

  bool operator==(const ChannelVersion&) const = default;
};

struct History {
  std::vector<ObjectRef> pages;
  // Each layout once: those on offer, and then the rest, the newest first. A release that was promoted again
  // has several.
  std::vector<Offer> offers;
  std::optional<ObjectRef> lost_page;  // missing or wrong, so that whatever is older is unknown
};

// Throws as `source` does if it is down.
History read_history(Source& source, const Channel& channel);

}  // namespace shoal

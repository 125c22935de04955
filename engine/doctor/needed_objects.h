#pragma once

#include "engine/doctor/place.h"
#include "protocol/channel.h"

namespace shoal::doctor {

struct NeededObjects {
  // Each once. Those that every player needs come first; the rest are shuffled, so that each sample differs.
  std::vector<ObjectRef> objects;
  std::string failure;  // why the list is incomplete, if it is; it then starts with the object that failed
  bool lacks_version = false;
  bool has_dropped_version = false;  // on purpose, so that its objects are not listed
};

// Of the channel's offers, and of `version` unless that is empty. It reads each layout from the first of
// `places` that has it whole, and throws as they do.
NeededObjects list_needed_objects(Context& context, std::span<Place* const> places, const Channel& channel,
                                  const std::string& version);

}  // namespace shoal::doctor

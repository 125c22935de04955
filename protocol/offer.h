#pragma once

#include "protocol/object.h"

namespace shoal {

// A release as a channel names it: enough to fetch all of it and to check every byte.
struct Offer {
  std::string version;
  Hash release;
  ObjectRef layout;
  std::string channel;  // a version means one release only within it

  bool operator==(const Offer&) const = default;
};

}  // namespace shoal

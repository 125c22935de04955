#pragma once

#include "protocol/object.h"

namespace shoal {

// A release as a channel names it: enough to fetch all of it and to check every byte.
struct Offer {
  std::string version;
  Hash release;
  ObjectRef layout;
  std::string channel;          // a version means one release only within it
  uint64_t first_sequence = 0;  // of that channel when it first offered the version, which orders versions
  std::string requirements;     // as protocol/requirements.h writes them

  bool operator==(const Offer&) const = default;
};

}  // namespace shoal

// What a download costs, and which files are to blame. All functions are pure.
#pragma once

#include <map>

#include "protocol/bytes.h"
#include "protocol/container/trouble.h"

namespace shoal {

struct Costs {
  uint64_t total = 0;
  std::map<std::string, uint64_t> by_path;  // estimates, since files share compressed blocks
  container::Troubles troubles;

  // Up to `count` paths, the dearest first.
  std::vector<std::pair<std::string, uint64_t>> dearest(size_t count) const;
  // Likewise, of those that have a trouble.
  std::vector<std::pair<std::string, container::Trouble>> most_troubled(size_t count) const;
};

// Only the first hundred paths of each list are stored. decode_costs throws `damaged`.
Bytes encode_costs(const Costs& costs);
Costs decode_costs(ByteView object);

}  // namespace shoal

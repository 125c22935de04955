// Lists of extents that ascend and are disjoint. All functions are pure.
#pragma once

#include <algorithm>

#include "protocol/patch/codec.h"

namespace shoal::patch {

inline uint64_t total_size(std::span<const Extent> extents) {
  uint64_t total = 0;
  for (const Extent& extent : extents) total += extent.size;
  return total;
}

// Those that end after `offset`.
inline std::span<const Extent> from_offset(std::span<const Extent> extents, uint64_t offset) {
  return {std::partition_point(extents.begin(), extents.end(),
                               [&](const Extent& e) { return e.end() <= offset; }),
          extents.end()};
}

inline bool touches(std::span<const Extent> extents, Extent bounds) {
  extents = from_offset(extents, bounds.offset);
  return !extents.empty() && extents.front().offset < bounds.end();
}

// Their parts that lie within `bounds`.
std::vector<Extent> clip(std::span<const Extent> extents, Extent bounds);

// The old release's files, split by whether the new release still has the bytes. What is gone was probably
// edited.
struct OldParts {
  std::vector<Extent> gone, kept;
};

OldParts split_old_release(const Job& job);

}  // namespace shoal::patch

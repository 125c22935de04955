#include "engine/node/fill/extent_set.h"

#include <algorithm>

namespace shoal::caching {

void ExtentSet::add(Extent extent) {
  if (extent.size == 0) return;
  const uint64_t end = end_of_run(extent.end());
  ends_.erase(ends_.lower_bound(extent.offset), ends_.lower_bound(end));
  const auto after = ends_.lower_bound(extent.offset);
  const bool joins_earlier = after != ends_.begin() && std::prev(after)->second >= extent.offset;
  ends_[joins_earlier ? std::prev(after)->first : extent.offset] = end;
}

void ExtentSet::remove(Extent extent) {
  if (extent.size == 0) return;
  if (const uint64_t end = end_of_run(extent.end()); end > extent.end()) ends_[extent.end()] = end;
  const auto after = ends_.erase(ends_.lower_bound(extent.offset), ends_.lower_bound(extent.end()));
  if (after != ends_.begin()) std::prev(after)->second = std::min(std::prev(after)->second, extent.offset);
}

uint64_t ExtentSet::size() const {
  uint64_t size = 0;
  for (const auto& [start, end] : ends_) size += end - start;
  return size;
}

uint64_t ExtentSet::end_of_run(uint64_t offset) const {
  const auto after = ends_.upper_bound(offset);
  return after == ends_.begin() ? offset : std::max(offset, std::prev(after)->second);
}

Extent ExtentSet::first_gap(Extent within) const {
  const uint64_t start = std::min(end_of_run(within.offset), within.end());
  const auto after = ends_.upper_bound(start);
  return {start, (after == ends_.end() ? within.end() : std::min(after->first, within.end())) - start};
}

}  // namespace shoal::caching

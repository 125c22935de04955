#include "engine/sources/http/wanted_parts.h"

#include <numeric>

namespace shoal {
namespace {

// Ranges shrink towards the end of a download, so that this many connections finish together, but a split
// never makes one smaller than kSmallestSplit.
constexpr uint64_t kConnectionsAtTheEnd = 16;
constexpr uint64_t kSmallestSplit = 4'000'000;

}  // namespace

WantedParts::WantedParts(std::span<const Part> parts)
    : parts_(parts), states_(parts.size()), by_place_(parts.size()), rank_(parts.size()) {
  std::iota(by_place_.begin(), by_place_.end(), size_t{0});
  std::ranges::sort(by_place_, [&](size_t left, size_t right) {
    const Part &a = parts[left], &b = parts[right];
    return a.object.id == b.object.id ? a.extent.offset < b.extent.offset : a.object.id < b.object.id;
  });
  for (size_t rank = 0; rank < parts.size(); ++rank) rank_[by_place_[rank]] = rank;
  for (size_t index = 0; index < parts.size(); ++index) put_back(index);
}

bool WantedParts::in_same_object(size_t rank, size_t other_rank) const {
  return other_rank < parts_.size() &&
         parts_[by_place_[rank]].object.id == parts_[by_place_[other_rank]].object.id;
}

WantedParts::Run WantedParts::run_around(size_t index, const Filter& filter, uint64_t max_size) const {
  const auto extent = [&](size_t rank) { return parts_[by_place_[rank]].extent; };
  const auto is_free = [&](size_t rank) {
    return waiting_.contains(by_place_[rank]) && filter(states_[by_place_[rank]]);
  };
  // A part that was cut short can only start a range, since its first bytes are here already.
  const auto joins_next = [&](size_t rank) {
    return in_same_object(rank, rank + 1) && extent(rank).end() == extent(rank + 1).offset &&
           states_[by_place_[rank + 1]].filled == 0;
  };
  size_t first = rank_[index];
  size_t last = first;
  while (first > 0 && joins_next(first - 1) && is_free(first - 1)) --first;
  while (joins_next(last) && is_free(last + 1)) ++last;

  const uint64_t enough = std::max(kSmallestSplit, waiting_bytes_ / kConnectionsAtTheEnd);
  Run run;
  for (size_t rank = first; rank <= last; ++rank) {
    const uint64_t end = extent(rank).end();
    if (rank > first && end - extent(first).offset > max_size) break;
    run.push_back(by_place_[rank]);
    if (end - extent(first).offset >= enough && extent(last).end() - end >= kSmallestSplit) break;
  }
  return run;
}

WantedParts::Run WantedParts::rest_of_object(size_t index, const Filter& filter) const {
  size_t rank = rank_[index];
  while (rank > 0 && in_same_object(rank, rank - 1)) --rank;
  Run run;
  for (; in_same_object(rank_[index], rank); ++rank) {
    if (waiting_.contains(by_place_[rank]) && filter(states_[by_place_[rank]]))
      run.push_back(by_place_[rank]);
  }
  return run;
}

void WantedParts::take(size_t index) {
  waiting_.erase(index);
  waiting_bytes_ -= parts_[index].extent.size;
}

void WantedParts::put_back(size_t index) {
  waiting_.insert(waiting_.end(), index);
  waiting_bytes_ += parts_[index].extent.size;
}

}  // namespace shoal

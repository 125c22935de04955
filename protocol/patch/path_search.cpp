#include "protocol/patch/path_search.h"

#include <algorithm>

namespace shoal::patch {
namespace {

// Estimates of what the columns take once they are compressed.
constexpr Cost kMatchCost = 32 * kBit;
constexpr Cost kCostPerDistanceBit = 3 * kBit / 2;
constexpr Cost kFirstChangeExtra = 6 * kBit;  // over a literal
constexpr Cost kNextChangeExtra = 2 * kBit;

}  // namespace

void PathSearch::open_with_literals(size_t at, Cost literal) {
  literal_ = literal;
  Path path = best(at);
  for (size_t i = 1; i <= kMaskBits; ++i) {
    path.cost += literal;
    paths_[(at + i) % kHistory] = path;
  }
}

void PathSearch::open_with(size_t at, const Track& track) {
  for (size_t end = at + 1; end <= at + kMaskBits; ++end)
    paths_[end % kHistory] = {track.cost, track.node, static_cast<uint32_t>(end)};
}

Cost PathSearch::entry_cost(uint32_t node, Move move) const {
  const Node& last = nodes_[node];
  const uint64_t distance =
      std::min(zigzag(move - last.move), zigzag(move - nodes_[last.previous].move) * 2 + 1);
  return kMatchCost + std::bit_width(distance) * kCostPerDistanceBit;
}

bool PathSearch::extend(Track& track, size_t at, uint64_t equal) {
  const Cost first_change = literal_ + kFirstChangeExtra;
  const Cost next_change = literal_ + kNextChangeExtra;
  const Cost literal = literal_;
  Track now = track;
  bool improved = false;
  uint32_t priced_node = UINT32_MAX;
  Cost entry = 0;
  Path here = best(at);
  for (size_t end = at + 1; end <= at + kMaskBits; ++end, equal >>= 1U) {
    Path& next = paths_[end % kHistory];
    if ((equal & 1U) == 0) {
      now.cost += now.differs ? next_change : first_change;
      now.differs = true;
    } else {
      if (here.cost + kMatchCost < now.cost) {
        if (here.node != priced_node) entry = entry_cost(here.node, now.move);
        priced_node = here.node;
        const Cost cost = here.cost + entry;
        if (cost < now.cost) now = {now.move, cost, static_cast<uint32_t>(end - 1), 0, here};
      }
      now.differs = false;
      if (now.cost < next.cost) {
        if (now.node == 0) {
          now.node = static_cast<uint32_t>(nodes_.size());
          nodes_.push_back({now.move, now.start, now.before.node, now.before.end});
        }
        next = {now.cost, now.node, static_cast<uint32_t>(end)};
        improved = true;
      }
    }
    if (here.cost + literal < next.cost) next = {here.cost + literal, here.node, here.end};
    here = next;
  }
  track = now;
  return improved;
}

std::vector<Match> PathSearch::matches(size_t at) const {
  std::vector<Match> matches;
  uint32_t end = best(at).end;
  for (uint32_t i = best(at).node; i != 0; i = nodes_[i].previous) {
    const Node& node = nodes_[i];
    matches.push_back({node.move + node.start, node.start, end - node.start});
    end = node.previous_end;
  }
  std::reverse(matches.begin(), matches.end());
  return matches;
}

}  // namespace shoal::patch

// Finds a cheap series of matches and literals by dynamic programming, a block of 64 bytes at a time.
#pragma once

#include "protocol/patch/bit_mask.h"
#include "protocol/patch/script.h"

namespace shoal::patch {

// An old offset minus an output offset, modulo 2^64.
using Move = uint64_t;
using Cost = uint64_t;
inline constexpr Cost kBit = 16;

class PathSearch {
 public:
  // How far behind the current block a track may start.
  static constexpr size_t kLookBack = 7 * kMaskBits;

  // A path up to some position: its last match, and where that ends.
  struct Path {
    Cost cost = 0;
    uint32_t node = 0;  // zero before the first match
    uint32_t end = 0;
  };

  // The cheapest path that is inside a match with this move.
  struct Track {
    Move move = 0;
    Cost cost = UINT64_MAX / 2;
    uint32_t start = 0;
    uint32_t node = 0;  // zero until the track has been the best path somewhere
    Path before;
    bool differs = false;  // at its last byte
  };

  // Opens the block at `at` with nothing but literals, each of cost `literal`. Blocks come in order.
  void open_with_literals(size_t at, Cost literal);
  // Opens the block at `at` by going on with `track`, which is the best path and equal throughout.
  void open_with(size_t at, const Track& track);
  // Takes `track` through the open or an earlier block, where bit i of `equal` tells whether byte i is as
  // in the old release. Returns whether it made any path cheaper.
  bool extend(Track& track, size_t at, uint64_t equal);

  const Path& best(size_t at) const { return paths_[at % kHistory]; }
  Move last_move(size_t at) const { return nodes_[best(at).node].move; }
  // The matches of the best path up to `at`.
  std::vector<Match> matches(size_t at) const;

 private:
  static constexpr size_t kHistory = 1024;

  struct Node {
    Move move;
    uint32_t start;
    uint32_t previous;
    uint32_t previous_end;
  };

  // What it takes to start a match with `move` after the match `node`.
  Cost entry_cost(uint32_t node, Move move) const;

  std::array<Path, kHistory> paths_{};
  std::vector<Node> nodes_{Node{}};
  Cost literal_ = 0;
};

}  // namespace shoal::patch

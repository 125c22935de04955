// How hard the encoder works. None of this is part of the format.
#pragma once

#include "protocol/patch/extents.h"

namespace shoal::patch {

// The search that a block of 64 bytes gets.
struct Breadth {
  int tolerated_changes;  // a match that goes on with no more than these meets no rivals
  size_t new_tracks;      // rivals that are costed byte by byte
  size_t kept_tracks;     // rivals that are carried into the next block
  size_t recent_reach;    // how long after a match the recent moves are tried
  size_t nearby_reach;    // how long after a match the old bytes around it are searched
};

struct Tuning {
  size_t max_samples;  // in the index, at 8 bytes each
  size_t min_stride;   // between them
  Breadth breadth;
  bool keeps_repeats_together;  // at the price of reading the wanted chunks once more
  int zstd_level;
};

Tuning tuning_for(Effort effort, uint64_t wanted_size);

// For the round that only has to find where an executable's parts went.
Tuning rough(Tuning tuning);

}  // namespace shoal::patch

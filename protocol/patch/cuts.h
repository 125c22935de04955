// Chooses where segments begin.
#pragma once

#include "protocol/patch/tuning.h"

namespace shoal::patch {

// The number of wanted chunks in each segment. Throws `bug` if a chunk is larger than chunks can be.
std::vector<size_t> cut_into_segments(const Job& job, const Tuning& tuning);

}  // namespace shoal::patch

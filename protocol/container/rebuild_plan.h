// Shares out among rebuilds the wanted chunks that hold bytes of open streams.
#pragma once

#include <set>

#include "protocol/container/opening.h"

namespace shoal::container {

struct PlannedStep {
  Step step;
  Donor place;               // of its bytes in the new release's stream
  const OpenStream* stream;  // null for the bytes between streams
  size_t chunk;              // the first that it adds to, in RebuildPlan::chunks
};

struct RebuildPlan {
  std::vector<size_t> chunks;
  std::vector<PlannedStep> steps;
  std::set<uint32_t> donors;
  uint64_t inflated_size = 0;  // of those donors
  uint64_t patched_size = 0;
};

// The plans borrow from `opening`.
std::vector<RebuildPlan> plan_rebuilds(std::span<const Extent> wanted, const Opening& opening);

}  // namespace shoal::container

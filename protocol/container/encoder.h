// Patches inside compressed files. It does no I/O and starts no threads. docs/containers.md has the method.
#pragma once

#include "protocol/container/demands.h"
#include "protocol/container/scratch.h"
#include "protocol/container/trouble.h"

namespace shoal::container {

// What rebuild() turns into some of the wanted chunks.
struct Rebuild {
  std::vector<size_t> chunks;         // ascending in Job::wanted
  std::vector<uint32_t> chunk_costs;  // roughly how many bytes of data each takes
  std::vector<Extent> sources;        // every old byte that it reads, by ascending start
  Demands demands;
};

// Gives a worker its scratch, which is the same one each time.
using ScratchFor = std::function<Scratch&(unsigned worker)>;
// The data is lent for the call.
using EmitRebuild = std::function<void(Rebuild rebuild, Input& data)>;

// Makes rebuilds for those wanted chunks where they pay, and leaves the rest to patch::encode. It has
// compressed each stream and decoded each delta once, as a proof. `emit` is called from any worker, in any
// order. The result does not depend on Job::workers. Whatever a stream, scratch, `emit` or `parallel_for`
// throws passes through, but for a stream's `damaged`, which may leave a container as plain bytes instead.
Troubles encode(const patch::Job& job, const ScratchFor& scratch_for, const EmitRebuild& emit);

}  // namespace shoal::container

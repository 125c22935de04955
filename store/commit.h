// Turns one release into another so that no crash leaves a mix. The caller holds the updater's lock.
#pragma once

#include "store/replay.h"
#include "store/state.h"

namespace shoal {

// The free space that commit() sets aside for a journal of this many steps.
uint64_t commit_reserve(size_t steps);

// Makes `unsynced` (the staged files and their folders) durable, records the journal, and carries it out.
// A failure before the record leaves the old release, as does `busy` for a file that another program holds.
// One after it leaves the journal for finish_commit().
std::vector<Displacement> commit(FileSystem& fs, const InstallPaths& paths, const Journal& journal,
                                 const State& state, const Inventory& inventory, std::vector<Path> unsynced);

bool has_unfinished_commit(FileSystem& fs, const InstallPaths& paths);

// Carries out a recorded journal, if there is one. Needs no network and no free space.
std::vector<Displacement> finish_commit(FileSystem& fs, const InstallPaths& paths);

}  // namespace shoal

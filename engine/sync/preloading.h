// Fetches a locked release's ciphertext ahead of its launch, and installs from it afterwards. The calls fail
// as engine/sync/client.h says, and their source must come from open_preloaded_source().
#pragma once

#include "engine/sync/sync.h"

namespace shoal {

// Adds what it does, or would do, to `report`. It touches none of the game's files. Unless the report
// awaits the key, a failure is only logged.
void preload(Context& context, Install& install, Source& source, const SyncGoal& goal, const Offer& locked,
             const SyncOptions& options, SyncReport& report);

// Whether all that the install lacks of `offer` is on this disk, if it first moves to `next`. Reads no slice.
bool is_preloaded(FileSystem& fs, const InstallPaths& paths, const Offer& offer, const State& state,
                  const std::optional<Offer>& next = std::nullopt);

// As sync_install(), and by the route that was preloaded, if one was.
SyncReport sync_preloaded(Context& context, Install& install, Source& source, const SyncGoal& goal,
                          const SyncOptions& options);

// Deletes the ciphertext of all releases but `locked` and those that the install may yet move to. A failure
// is logged, and the next call goes on.
void sweep_preloads(Context& context, const Install& install, const std::optional<Offer>& locked);

}  // namespace shoal

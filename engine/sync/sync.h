// The one operation: make this folder equal that release.
#pragma once

#include "engine/sync/client.h"
#include "store/install.h"

namespace shoal {

// What a preload has fetched decides how its release is installed.
enum class Route { cheapest, patches, packs };

struct SyncGoal {
  State state;                  // what to remember, whether or not the release changes
  std::optional<Offer> target;  // nothing means an empty folder
  std::string pinned_version;   // takes effect only with the commit
  bool hash_everything = false;
  std::set<std::string> suspects;  // paths to hash
  bool defers = false;             // groups that are not required get only what needs no download
  std::vector<std::string>* changed_paths = nullptr;  // gets those that a commit changes
  Swarm* swarm = nullptr;                             // unless peers are off
  std::vector<std::string> trackers;
  Route route = Route::cheapest;
  bool patches_from_previous = false;  // rather than from the installed release
};

// Surveys, plans, stages, commits and trims. Behaves on failure as engine/sync/client.h says.
SyncReport sync_install(Context& context, Install& install, Source& source, const SyncGoal& goal,
                        const SyncOptions& options);

}  // namespace shoal

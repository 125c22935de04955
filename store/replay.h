// Carries out a journal's two halves. Each can be repeated after a crash until it returns, by which time it
// is durable. Neither destroys anything that Shoal did not write, or writes through a link.
// The caller holds the updater's lock. They throw `disk`, leaving the half partly done.
#pragma once

#include "store/install_paths.h"
#include "store/journal.h"

namespace shoal {

// Something of the player's that a commit moved out of its way.
struct Displacement {
  std::string path;
  std::string moved_to;  // relative to the game's folder
};

void replay_clearing(FileSystem& fs, const InstallPaths& paths, const Journal& journal,
                     std::vector<Displacement>& displaced);

// Ends by making the next state and inventory the current ones.
void replay_filling(FileSystem& fs, const InstallPaths& paths, const Journal& journal,
                    std::vector<Displacement>& displaced);

}  // namespace shoal

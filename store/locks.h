// Who may use an install at once. Locks are the operating system's, so they end with their process.
// All of these need the install's .shoal folder to exist.
#pragma once

#include "store/replay.h"

namespace shoal {

// The right to change an install, and to see it whole. Throws `busy` if another updater has it.
std::unique_ptr<Lock> lock_for_update(FileSystem& fs, const InstallPaths& paths);

// Keeps games from starting during a change of release. Throws `busy` if one holds a lease.
std::unique_ptr<Lock> lock_out_leases(FileSystem& fs, const InstallPaths& paths);

struct Lease {
  std::unique_ptr<Lock> lock;
  std::vector<Displacement> displaced;  // by a commit that had to be finished first
};

// A hold on the installed release: while it lasts the folder is exactly that release, and only repairs touch
// it. Finishes an interrupted commit first. Waits for a running one, and throws `busy` if that takes a
// minute.
Lease take_lease(FileSystem& fs, const InstallPaths& paths);

}  // namespace shoal

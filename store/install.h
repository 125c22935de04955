// An install that is open for changes: its lock, state and inventory.
#pragma once

#include "store/commit.h"
#include "store/locks.h"

namespace shoal {

// One thread at a time. It holds the updater's lock until it is destroyed.
class Install {
 public:
  // Finishes an interrupted commit, and otherwise changes nothing; the folder need not exist.
  // Throws `busy` if another updater has it open.
  Install(FileSystem& fs, const Path& folder);

  const InstallPaths& paths() const { return paths_; }
  const Inventory& inventory() const { return inventory_; }
  // Nothing if the folder holds no install, or its state is damaged.
  const std::optional<State>& state() const { return state_; }
  // Throws `usage` or `damaged` in those cases.
  const State& require_state() const;
  // What commits have moved aside since the install was opened.
  const std::vector<Displacement>& displaced() const { return displaced_; }

  // Both are atomic and durable. The first makes the folder if needed, and does nothing if nothing differs.
  void save(const State& state);
  void save(Inventory inventory);

  // As commit() in store/commit.h. For a change of release, the caller has locked out leases.
  void commit(const Journal& journal, const State& state, Inventory inventory, std::vector<Path> unsynced);

  // Deletes the stages, manifests and retained bytes that the state and the inventory do not name.
  void sweep();

  // Deletes all of Shoal's own but displaced files, and the folder too if that leaves it empty.
  void erase();

 private:
  FileSystem& fs_;
  InstallPaths paths_;
  std::unique_ptr<Lock> lock_;
  std::optional<State> state_;
  bool state_damaged_ = false;
  Inventory inventory_;
  std::vector<Displacement> displaced_;
};

// Throws the error for a folder whose state is missing or damaged.
[[noreturn]] void fail_without_state(const InstallPaths& paths, bool damaged);

}  // namespace shoal

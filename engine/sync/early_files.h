// A file that a game asks for does not wait for its group, nor for the updater's lock. It is fetched into
// .shoal/early and handed out from there, while a download for the same folder stands back.
#pragma once

#include <chrono>

#include "engine/local/scanner.h"
#include "protocol/release.h"
#include "store/install_paths.h"
#include "store/inventory.h"

namespace shoal {

// The right to fetch an early file, which one thread has at a time. Waits for it. Throws `cancelled` or
// `disk`.
std::unique_ptr<Lock> lock_early_files(const Context& context, const InstallPaths& paths);

// The download's side. One thread at a time; all that it is given must outlive it.
class EarlyWatch {
 public:
  EarlyWatch(const Context& context, const InstallPaths& paths) : context_(context), paths_(paths) {}

  // The early files that no call has returned yet.
  std::vector<ScanFile> take_new();
  // Whether a fetch is under way, or has ended since take_new(). Cheap enough to ask every few milliseconds.
  bool has_news();
  // Waits until none is under way. Throws `cancelled`.
  void give_way();

 private:
  const Context& context_;
  const InstallPaths& paths_;
  std::set<Path> taken_;
  int64_t seen_at_ = 0;  // the folder's modification time
  std::chrono::steady_clock::time_point next_look_;
  bool has_news_ = false;
};

// Deletes all early files but those that `installed` lacks. Does nothing while a game may be using them.
void sweep_early_files(FileSystem& fs, const InstallPaths& paths, const Release& installed,
                       const Inventory& inventory);

}  // namespace shoal

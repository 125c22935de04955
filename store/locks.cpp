#include "store/locks.h"

#include <thread>

#include "store/commit.h"

namespace shoal {
namespace {

constexpr std::chrono::milliseconds kPause{10};

}  // namespace

std::unique_ptr<Lock> lock_for_update(FileSystem& fs, const InstallPaths& paths) {
  auto lock = fs.try_lock(paths.updater_lock, LockMode::exclusive);
  if (!lock)
    fail(ErrorCode::busy, "another updater is working on {}; wait for it to end", to_utf8(paths.root));
  return lock;
}

std::unique_ptr<Lock> lock_out_leases(FileSystem& fs, const InstallPaths& paths) {
  // Reading the status holds a lease, for long on a huge title, and should not fail an update.
  for (int attempt = 0; attempt < 100; ++attempt) {
    if (auto lock = fs.try_lock(paths.lease_lock, LockMode::exclusive)) return lock;
    std::this_thread::sleep_for(kPause);
  }
  fail(ErrorCode::busy,
       "the game in {} is running; close it and run the same command again, which keeps what was downloaded",
       to_utf8(paths.root));
}

Lease take_lease(FileSystem& fs, const InstallPaths& paths) {
  for (int attempt = 0; attempt < 6000; ++attempt) {
    if (auto lock = fs.try_lock(paths.lease_lock, LockMode::shared)) {
      if (!has_unfinished_commit(fs, paths)) return {std::move(lock)};
      if (const auto updater = fs.try_lock(paths.updater_lock, LockMode::exclusive)) {
        return {std::move(lock), finish_commit(fs, paths)};
      }
    }
    std::this_thread::sleep_for(kPause);
  }
  fail(ErrorCode::busy, "an updater is still committing to {}; wait for it to end", to_utf8(paths.root));
}

}  // namespace shoal

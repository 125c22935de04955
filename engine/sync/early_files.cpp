#include "engine/sync/early_files.h"

#include <thread>

namespace shoal {
namespace {

constexpr std::chrono::milliseconds kTimeBetweenLooks{20};

std::unique_ptr<Lock> wait_for_lock(const Context& context, const InstallPaths& paths, LockMode mode) {
  for (;;) {
    if (auto lock = context.fs.try_lock(paths.early_lock, mode)) return lock;
    context.check_cancelled();
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

}  // namespace

std::unique_ptr<Lock> lock_early_files(const Context& context, const InstallPaths& paths) {
  auto lock = wait_for_lock(context, paths, LockMode::exclusive);
  context.fs.make_directory(paths.early);
  return lock;
}

std::vector<ScanFile> EarlyWatch::take_new() {
  FileSystem& fs = context_.fs;
  has_news_ = false;
  seen_at_ = fs.info(paths_.early).modified_ns;
  std::vector<ScanFile> files;
  // A fetch may be changing the folder, and what is missed is only downloaded twice.
  catch_error(ErrorCode::disk, [&] {
    for (const Path& path : files_below(fs, paths_.early)) {
      if (taken_.insert(path).second) files.push_back({path, fs.info(path)});
    }
  });
  return files;
}

bool EarlyWatch::has_news() {
  const auto now = std::chrono::steady_clock::now();
  if (has_news_ || now < next_look_) return has_news_;
  next_look_ = now + kTimeBetweenLooks;
  const FileInfo folder = context_.fs.info(paths_.early);
  has_news_ = folder.exists() &&
              (folder.modified_ns != seen_at_ || !context_.fs.try_lock(paths_.early_lock, LockMode::shared));
  return has_news_;
}

void EarlyWatch::give_way() {
  wait_for_lock(context_, paths_, LockMode::shared);
}

void sweep_early_files(FileSystem& fs, const InstallPaths& paths, const Release& installed,
                       const Inventory& inventory) {
  if (!fs.info(paths.early).exists()) return;
  const auto no_leases = fs.try_lock(paths.lease_lock, LockMode::exclusive);
  if (!no_leases) return;
  const Path own = paths.early_files(installed.id);
  bool keeps_some = false;
  for (const Path& file : files_below(fs, paths.early)) {
    const auto entry = find_entry(installed.manifest.entries, to_utf8(file.lexically_relative(own)));
    if (entry && inventory.lacks(*entry)) {
      keeps_some = true;
    } else {
      fs.remove(file);
    }
  }
  if (!keeps_some) remove_tree(fs, paths.early);
}

}  // namespace shoal

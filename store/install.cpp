#include "store/install.h"

#include "store/kept_releases.h"
#include "store/retention.h"

namespace shoal {
namespace {

void remove_all_but(FileSystem& fs, const Path& folder, const std::set<Path>& keep) {
  if (fs.info(folder).type != FileType::directory) return;
  for (const std::string& name : fs.list(folder)) {
    if (!keep.contains(folder / to_path(name))) remove_tree(fs, folder / to_path(name));
  }
}

}  // namespace

void fail_without_state(const InstallPaths& paths, bool damaged) {
  fail(damaged ? ErrorCode::damaged : ErrorCode::usage,
       "{} {}; install the game (`shoal install SOURCE DIR --trust KEY.pub`), which reuses the files that "
       "are there",
       to_utf8(paths.root), damaged ? "has a damaged record of its install" : "holds no install");
}

Install::Install(FileSystem& fs, const Path& folder) : fs_(fs), paths_(fs.resolve(folder)) {
  for (const Path& path : {paths_.root, paths_.own}) {
    const FileType type = fs.info(path).type;
    if (type == FileType::missing) return;
    if (type != FileType::directory)
      fail(ErrorCode::usage, "{} is not a folder; move it or name another", to_utf8(path));
  }
  lock_ = lock_for_update(fs, paths_);
  state_damaged_ = catch_error(ErrorCode::damaged, [&] {
                     displaced_ = finish_commit(fs, paths_);
                     state_ = read_state(fs, paths_.state);
                   }).has_value();
  if (state_) inventory_ = read_inventory(fs, paths_.inventory);
}

const State& Install::require_state() const {
  if (!state_) fail_without_state(paths_, state_damaged_);
  return *state_;
}

void Install::save(const State& state) {
  if (state_ == state) return;
  if (!lock_) {
    make_directories(fs_, paths_.own);
    lock_ = lock_for_update(fs_, paths_);
    if (fs_.info(paths_.state).exists())
      fail(ErrorCode::busy, "another updater got to {} first; try again", to_utf8(paths_.root));
  }
  if (!state_) {
    // What is left of an earlier install describes files that this one knows nothing of.
    for (const Path& stale : {paths_.journal_clearing, paths_.journal_filling, paths_.inventory})
      fs_.remove(stale);
    fs_.open(paths_.lease_lock, OpenMode::create, Permissions::plain);
    // A run that was killed may have made these folders and not synced them.
    settle_directory(fs_, paths_.root.parent_path());
    fs_.sync(std::array{paths_.own, paths_.root});
  }
  save_file(fs_, paths_.state, encode_state(state), state.permissions());
  state_ = state;
}

void Install::save(Inventory inventory) {
  save_file(fs_, paths_.inventory, encode_inventory(inventory));
  inventory_ = std::move(inventory);
}

void Install::commit(const Journal& journal, const State& state, Inventory inventory,
                     std::vector<Path> unsynced) {
  for (Displacement& moved : shoal::commit(fs_, paths_, journal, state, inventory, std::move(unsynced))) {
    displaced_.push_back(std::move(moved));
  }
  state_ = state;
  inventory_ = std::move(inventory);
}

void Install::sweep() {
  const State& state = require_state();
  std::set<Path> keep;
  for (const auto* offer : {&state.installed, &state.previous, &state.confirmed, &state.staged}) {
    if (!offer->has_value()) continue;
    for (const Path& file : kept_release_files(paths_, (*offer)->release)) keep.insert(file);
  }
  if (state.staged) keep.insert(paths_.stage(state.staged->release));
  if (inventory_.incomplete) keep.insert(paths_.stage(inventory_.release));
  remove_all_but(fs_, paths_.stages, keep);
  remove_all_but(fs_, paths_.releases, keep);
  for (const Path& draft : {paths_.next_state, paths_.next_inventory, paths_.journal_draft, paths_.ballast})
    fs_.remove(draft);
  release_unused_space(fs_, paths_, inventory_.retained);
}

void Install::erase() {
  // The state goes last, so that an interrupted uninstall can be run again.
  remove_all_but(fs_, paths_.own, {paths_.displaced, paths_.state, paths_.updater_lock});
  for (const Path& path : {paths_.displaced, paths_.state, paths_.updater_lock}) fs_.remove(path);
  lock_.reset();  // on Windows, a removed file may keep its name while it is open
  fs_.remove(paths_.own);
  // The folder may be a mount point, or lie in one that is not ours.
  catch_error(ErrorCode::disk, [&] { fs_.remove(paths_.root); });
  fs_.sync(std::array{nearest_existing(fs_, paths_.own)});
  state_.reset();
}

}  // namespace shoal

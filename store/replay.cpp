#include "store/replay.h"

#include "store/game_folder.h"

namespace shoal {
namespace {

// The moves that both halves are made of.
class Mover {
 public:
  Mover(FileSystem& fs, const InstallPaths& paths, const Journal& journal,
        std::vector<Displacement>& displaced)
      : fs_(fs), paths_(paths), journal_(journal), displaced_(displaced) {}

  void move(const Path& from, const Path& to) {
    fs_.rename(from, to);
    touch(from.parent_path());
    touch(to.parent_path());
  }

  void remove(const Path& path) {
    fs_.remove(path);
    touch(path.parent_path());
  }

  // A running program cannot be removed on every disk. There it goes among the retained files, where the
  // first sweep after its end takes it.
  void discard(const Path& path) {
    if (!guards_open_files_) return remove(path);
    move(path, paths_.retained / ("spent-" + random_hex(8)));
  }

  void displace(std::string_view path, FileType type) {
    if (journal_.discard_changes && type != FileType::directory) return discard(paths_.game(path));
    // A second folder is needed only if the same path is displaced twice in one commit.
    Path to;
    for (std::string folder = journal_.name; to.empty() || !is_free(to); folder += '+') {
      to = paths_.displaced / folder / to_path(path);
    }
    if (made_.insert(to.parent_path()).second) make_directories(fs_, to.parent_path());
    move(paths_.game(path), to);
    displaced_.push_back({std::string(path), to_utf8(to.lexically_relative(paths_.root))});
  }

  bool yields(const std::string& path) const { return journal_.user_paths.contains(path); }

  // Where a folder waits between the halves, since some disks ignore a rename that changes only case.
  Path waiting_place(size_t respelling) const {
    return paths_.stage(journal_.release) / fmt::format("{}-{}", journal_.name, respelling);
  }

  // Marks a path for the next sync. An earlier, interrupted replay may have changed it even if this one did
  // not.
  void touch(const Path& path) { touched_.insert(path); }

  void sync() {
    fs_.sync(std::vector(touched_.begin(), touched_.end()));
    touched_.clear();
  }

 private:
  bool is_free(const Path& path) {
    for (Path parent = path.parent_path(); parent != paths_.displaced; parent = parent.parent_path()) {
      const FileType type = fs_.info(parent).type;
      if (type != FileType::missing && type != FileType::directory) return false;
    }
    return !fs_.info(path).exists();
  }

  FileSystem& fs_;
  const InstallPaths& paths_;
  const Journal& journal_;
  std::vector<Displacement>& displaced_;
  const bool guards_open_files_ = fs_.traits(paths_.root).guards_open_files;
  std::set<Path> touched_;
  std::set<Path> made_;
};

class Filler {
 public:
  Filler(FileSystem& fs, const InstallPaths& paths, Mover& mover)
      : fs_(fs), paths_(paths), mover_(mover), game_(fs, paths) {}

  // Makes way for `from` at `path`. Two folders are merged, since the player's may hold saves.
  void add(const Path& from, const std::string& path) {
    mover_.touch(paths_.game(path).parent_path());
    const FileType incoming = fs_.info(from).type;
    if (incoming == FileType::missing) return;
    make_folder(parent_of(path));
    const FileType present = game_.info(path).type;
    if (incoming == FileType::directory && present == FileType::directory) {
      for (const std::string& name : fs_.list(from))
        add(from / to_path(name), fmt::format("{}/{}", path, name));
      return;
    }
    if (present != FileType::missing && mover_.yields(path)) return;
    if (present != FileType::missing) make_way(path, present);
    moves_.emplace_back(from, paths_.game(path));
  }

  void move_all() {
    // The player's file must be safe elsewhere before another takes its name.
    if (made_way_) mover_.sync();
    for (const auto& [from, to] : moves_) mover_.move(from, to);
  }

 private:
  void make_way(std::string_view path, FileType type) {
    mover_.displace(path, type);
    made_way_ = true;
  }

  void make_folder(std::string_view path) {
    if (game_.is_folder(path)) return;
    make_folder(parent_of(path));
    if (const FileInfo present = game_.info(path); present.exists()) make_way(path, present.type);
    make_directories(fs_, paths_.game(path));
    game_.note_folder(path);
  }

  FileSystem& fs_;
  const InstallPaths& paths_;
  Mover& mover_;
  GameFolder game_;
  std::vector<std::pair<Path, Path>> moves_;
  bool made_way_ = false;
};

bool is_as_written(FileSystem& fs, const Path& path, const FileInfo& info, const Journal::Vacate& step) {
  if (info.type == FileType::link) return fs.read_link(path) == step.link_target;
  return info.type == FileType::file && info.size == step.size && info.modified_ns == step.stamp;
}

void overwrite(FileSystem& fs, const Path& extents, const Path& path, const Journal::Overwrite& step) {
  const auto from = open_for_reading(fs, extents);
  const auto to = fs.open(path, OpenMode::write, Permissions::plain);
  uint64_t staged = 0;
  bool whole = true;
  for (const Extent& extent : step.extents) {
    whole = copy_extent(*from, {staged, extent.size}, *to, extent.offset) && whole;
    staged += extent.size;
  }
  to->resize(step.size);
  if (whole && step.stamp != kNoStamp) to->set_modified(step.stamp);
}

}  // namespace

void replay_clearing(FileSystem& fs, const InstallPaths& paths, const Journal& journal,
                     std::vector<Displacement>& displaced) {
  Mover mover(fs, paths, journal, displaced);
  GameFolder game(fs, paths);
  for (const Journal::Vacate& step : journal.vacate) {
    const Path path = paths.game(step.path);
    const FileInfo info = game.info(step.path);
    mover.touch(path.parent_path());
    if (!info.exists() || info.type == FileType::directory) continue;
    if (!is_as_written(fs, path, info, step)) {
      mover.displace(step.path, info.type);
    } else if (step.retained_name.empty()) {
      mover.discard(path);
    } else {
      mover.move(path, paths.retained / step.retained_name);
    }
  }
  for (const std::string& folder : journal.prune) {
    mover.touch(paths.game(folder).parent_path());
    if (game.is_folder(folder)) mover.remove(paths.game(folder));
  }
  mover.sync();

  for (size_t i = journal.respell.size(); i-- > 0;) {
    const Path folder = paths.game(journal.respell[i]);
    if (game.is_folder(journal.respell[i]) && !fs.info(mover.waiting_place(i)).exists())
      mover.move(folder, mover.waiting_place(i));
    mover.touch(paths.stage(journal.release));
    mover.sync();
  }
}

void replay_filling(FileSystem& fs, const InstallPaths& paths, const Journal& journal,
                    std::vector<Displacement>& displaced) {
  Mover mover(fs, paths, journal, displaced);
  for (size_t i = 0; i < journal.respell.size(); ++i) {
    Filler filler(fs, paths, mover);
    filler.add(mover.waiting_place(i), journal.respell[i]);
    filler.move_all();
  }

  Filler filler(fs, paths, mover);
  for (const std::string& path : journal.place) filler.add(paths.staged(journal.release, path), path);
  filler.move_all();

  GameFolder game(fs, paths);
  for (const Journal::Overwrite& step : journal.overwrite) {
    const Path extents = paths.staged_extents(journal.release, step.path);
    // Should either be gone, the next check finds the file damaged and restores it.
    if (game.info(step.path).type != FileType::file || !fs.info(extents).exists()) continue;
    overwrite(fs, extents, paths.game(step.path), step);
    mover.touch(paths.game(step.path));
  }

  if (fs.info(paths.next_inventory).exists()) mover.move(paths.next_inventory, paths.inventory);
  if (fs.info(paths.next_state).exists()) mover.move(paths.next_state, paths.state);
  mover.touch(paths.own);
  mover.sync();
}

}  // namespace shoal

#include "store/commit.h"

#include "store/game_folder.h"

namespace shoal {
namespace {

constexpr size_t kMostHolds = 4096;

// Even a rename can need a block, so a commit holds some space that it frees if the disk fills.
uint64_t ballast_size(size_t steps) {
  return 64 * kKiB + steps * 128;
}

void check_folder(FileSystem& fs, const InstallPaths& paths, const Path& folder) {
  if (fs.info(folder).type != FileType::directory || !fs.is_writable(folder)) {
    fail(ErrorCode::disk, "cannot change {}; make it a writable folder and try again", to_utf8(folder));
  }
  if (!fs.can_rename_between(paths.own, folder)) {
    fail(ErrorCode::disk,
         "{} is on another mount than the rest of the install; put the whole game on one and try again",
         to_utf8(folder));
  }
}

// A folder that refuses a rename would stop the journal halfway, with neither release whole.
void check_writable(FileSystem& fs, const InstallPaths& paths, const Journal& journal) {
  std::set<std::string_view> folders;
  for (const Journal::Vacate& step : journal.vacate) folders.insert(parent_of(step.path));
  for (const auto* list : {&journal.prune, &journal.respell, &journal.place}) {
    for (const std::string& path : *list) folders.insert(parent_of(path));
  }
  for (const std::string& path : journal.respell) folders.insert(path);
  for (const std::string& path : journal.place) folders.insert(path);  // a folder in the way has to move
  GameFolder game(fs, paths);
  for (const std::string_view name : folders) {
    if (game.is_folder(name)) check_folder(fs, paths, paths.game(name));
  }
  for (const Path& own : {paths.retained, paths.displaced}) {
    if (fs.info(own).exists()) check_folder(fs, paths, own);
  }
}

// Nobody can open a file so as to keep writers out while this has it open for writing.
struct WritingHold final : Lock {
  explicit WritingHold(std::unique_ptr<File> opened) : file(std::move(opened)) {}
  std::unique_ptr<File> file;
};

// Where other programs can keep a file from moving, this waits for them or throws `busy` while the old
// release is whole. The result keeps them out until the commit is over.
std::vector<std::unique_ptr<Lock>> hold_files(FileSystem& fs, const InstallPaths& paths,
                                              const Journal& journal) {
  std::vector<std::unique_ptr<Lock>> holds;
  if (!fs.traits(paths.root).guards_open_files) return holds;
  std::set<std::string_view> leaving;
  for (const Journal::Vacate& step : journal.vacate) leaving.insert(step.path);
  GameFolder game(fs, paths);
  for (const std::string& path : journal.place) {
    fs.hold_for_rename(paths.staged(journal.release, path));
    if (!journal.user_paths.contains(path)) leaving.insert(path);
    // A file may lie where a folder has to be.
    for (auto above = parent_of(path); !game.is_folder(above); above = parent_of(above))
      leaving.insert(above);
  }
  for (const std::string& folder : journal.respell) fs.hold_for_rename(paths.game(folder));
  for (const std::string_view path : leaving) {
    if (!game.info(path).exists()) continue;
    auto hold = fs.hold_for_rename(paths.game(path));
    // A hold inside a folder would keep that from getting its new spelling.
    if (hold && journal.respell.empty() && holds.size() < kMostHolds) holds.push_back(std::move(hold));
  }
  for (const Journal::Overwrite& step : journal.overwrite) {
    auto hold =
        std::make_unique<WritingHold>(fs.open(paths.game(step.path), OpenMode::write, Permissions::plain));
    if (journal.respell.empty()) holds.push_back(std::move(hold));
  }
  for (const Path& record : {paths.state, paths.inventory}) fs.hold_for_rename(record);
  return holds;
}

// What files that change in place will still take from the disk. Windows keeps no room past a file's end.
uint64_t unreserved_growth(FileSystem& fs, const InstallPaths& paths, const Journal& journal) {
  uint64_t growth = 0;
  for (const Journal::Overwrite& step : journal.overwrite) {
    const FileInfo info = fs.info(paths.game(step.path));
    growth += step.size - std::min(step.size, std::max(info.size, info.allocated));
  }
  return growth;
}

void advance(FileSystem& fs, const InstallPaths& paths, const Path& from, const Path& to) {
  fs.rename(from, to);
  fs.sync(std::array{paths.own});
}

void replay_halves(FileSystem& fs, const InstallPaths& paths, const Journal& journal,
                   std::vector<Displacement>& displaced) {
  if (fs.info(paths.journal_clearing).exists()) {
    replay_clearing(fs, paths, journal, displaced);
    advance(fs, paths, paths.journal_clearing, paths.journal_filling);
  }
  replay_filling(fs, paths, journal, displaced);
  // Durably, or a later crash would replay it over the next stage.
  fs.remove(paths.journal_filling);
  fs.sync(std::array{paths.own});
}

std::vector<Displacement> carry_out(FileSystem& fs, const InstallPaths& paths, const Journal& journal) {
  std::vector<Displacement> displaced;
  try {
    replay_halves(fs, paths, journal, displaced);
  } catch (const DiskFull&) {
    if (!fs.remove(paths.ballast)) throw;
    replay_halves(fs, paths, journal, displaced);
  }
  fs.remove(paths.ballast);
  return displaced;
}

}  // namespace

uint64_t commit_reserve(size_t steps) {
  return 3 * ballast_size(steps);  // the journal and the inventory are no larger than the ballast
}

std::vector<Displacement> commit(FileSystem& fs, const InstallPaths& paths, const Journal& journal,
                                 const State& state, const Inventory& inventory, std::vector<Path> unsynced) {
  check_writable(fs, paths, journal);
  fs.make_directory(paths.retained);
  fs.open(paths.ballast, OpenMode::create, Permissions::plain)
      ->reserve(ballast_size(journal.vacate.size() + journal.place.size()) +
                unreserved_growth(fs, paths, journal));
  write_file(fs, paths.next_state, encode_state(state), state.permissions());
  write_file(fs, paths.next_inventory, encode_inventory(inventory));
  write_file(fs, paths.journal_draft, encode_journal(journal));
  unsynced.insert(unsynced.begin(),
                  {paths.own, paths.next_state, paths.next_inventory, paths.journal_draft, paths.ballast});
  fs.sync(unsynced);

  const auto holds = hold_files(fs, paths, journal);
  advance(fs, paths, paths.journal_draft, journal.clears() ? paths.journal_clearing : paths.journal_filling);
  return carry_out(fs, paths, journal);
}

bool has_unfinished_commit(FileSystem& fs, const InstallPaths& paths) {
  return fs.info(paths.journal_clearing).exists() || fs.info(paths.journal_filling).exists();
}

std::vector<Displacement> finish_commit(FileSystem& fs, const InstallPaths& paths) {
  // A killed process may have left the record, its removal or the state in memory only.
  settle_directory(fs, paths.own);
  auto journal = read_journal(fs, paths.journal_clearing);
  if (!journal) journal = read_journal(fs, paths.journal_filling);
  if (!journal) return {};
  // Anyone may have changed these files since, so they get no stamp and the next check hashes them.
  for (Journal::Overwrite& step : journal->overwrite) step.stamp = kNoStamp;
  return carry_out(fs, paths, *journal);
}

}  // namespace shoal

#include "store/folder_writer.h"

#include "protocol/names.h"

namespace shoal {

std::unique_ptr<FolderWriter> FolderWriter::try_open(FileSystem& fs, const Path& root, Path scratch) {
  make_directories(fs, root);
  auto lock = fs.try_lock(root, LockMode::exclusive);
  if (!lock) return nullptr;
  return std::unique_ptr<FolderWriter>(new FolderWriter(fs, root, std::move(scratch), std::move(lock)));
}

FolderWriter::FolderWriter(FileSystem& fs, Path root, Path scratch, std::unique_ptr<Lock> lock)
    : fs_(fs),
      root_(std::move(root)),
      drafts_(root_ / ".shoal-drafts"),
      scratch_(scratch.empty() ? drafts_ : std::move(scratch)),
      lock_(std::move(lock)) {
  remove_tree(fs_, drafts_);
  for (const std::string& named : {key_set_path(1), channel_path(kDefaultChannel)})
    settle_directory(fs_, (root_ / named).parent_path());
}

FolderWriter::~FolderWriter() {
  try {
    for (const Path& folder : made_folders_) remove_tree(fs_, folder);
  } catch (const std::exception&) {
    // The next publisher tries again.
  }
}

bool FolderWriter::has(const ObjectRef& object) const {
  const FileInfo info = fs_.info(root_ / object_path(object.id));
  return info.type == FileType::file && info.size == object.size;
}

Path FolderWriter::new_path_in(const Path& folder) {
  const std::lock_guard lock(mutex_);
  if (made_folders_.insert(folder).second) fs_.make_directory(folder);
  return folder / std::to_string(draft_count_++);
}

Path FolderWriter::scratch_path() {
  return new_path_in(scratch_);
}

FolderWriter::Draft FolderWriter::begin_object() {
  Draft draft;
  draft.path = new_path_in(drafts_);
  draft.file = fs_.open(draft.path, OpenMode::create_new, Permissions::plain);
  return draft;
}

ObjectRef FolderWriter::finish_object(Draft draft) {
  draft.file->start_flush({0, draft.size()});
  const ObjectRef object{draft.hasher.finish(), draft.size()};
  const std::lock_guard lock(mutex_);
  finished_.emplace_back(draft.path, object);
  return object;
}

void FolderWriter::drop_object(const ObjectRef& object) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(finished_, object, &std::pair<Path, ObjectRef>::second);
  if (found != finished_.end()) finished_.erase(found);
}

uint64_t FolderWriter::commit_objects() {
  const std::lock_guard lock(mutex_);
  // Bytes before names: a name that outlived its bytes in a power cut would be trusted for ever.
  std::vector<Path> unsynced;
  for (const auto& [draft, object] : finished_) unsynced.push_back(draft);
  fs_.sync(unsynced);

  uint64_t added = 0;
  std::set<Path> folders{root_.parent_path(), root_, root_ / "objects"};
  fs_.make_directory(root_ / "objects");
  for (const auto& [draft, object] : finished_) {
    const Path path = root_ / object_path(object.id);
    if (!has(object)) added += object.size;
    if (folders.insert(path.parent_path()).second) fs_.make_directory(path.parent_path());
    fs_.rename(draft, path);
  }
  fs_.sync(std::vector(folders.rbegin(), folders.rend()));
  for (const auto& [draft, object] : finished_) committed_.push_back(object);
  finished_.clear();
  return added;
}

std::vector<ObjectRef> FolderWriter::committed() {
  const std::lock_guard lock(mutex_);
  return committed_;
}

void FolderWriter::save(const std::string& path, ByteView bytes) {
  const Path file = root_ / path;
  fs_.make_directory(file.parent_path());
  fs_.sync(std::array{root_});
  save_file(fs_, file, bytes);
}

}  // namespace shoal

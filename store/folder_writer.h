// Adds files to a repository folder.
#pragma once

#include "store/repository_writer.h"

namespace shoal {

class FolderWriter final : public RepositoryWriter {
 public:
  // Makes the folder if needed and locks it for as long as the writer lives, or returns null if another
  // publisher has it. Scratch files go into a new folder `scratch`, or if that is empty beside the drafts.
  static std::unique_ptr<FolderWriter> try_open(FileSystem& fs, const Path& root, Path scratch = {});
  // Deletes the objects that no commit took in.
  ~FolderWriter() override;

  const Path& root() const { return root_; }

  Draft begin_object() override;
  ObjectRef finish_object(Draft draft) override;
  void drop_object(const ObjectRef& object) override;
  Path scratch_path() override;
  uint64_t commit_objects() override;
  std::vector<ObjectRef> committed() override;

  // Replaces a file that is no object, atomically and durably.
  void save(const std::string& path, ByteView bytes);

 private:
  FolderWriter(FileSystem& fs, Path root, Path scratch, std::unique_ptr<Lock> lock);
  Path new_path_in(const Path& folder);
  bool has(const ObjectRef& object) const;

  FileSystem& fs_;
  Path root_;
  Path drafts_;
  Path scratch_;
  std::set<Path> made_folders_;
  std::unique_ptr<Lock> lock_;
  std::mutex mutex_;
  size_t draft_count_ = 0;
  std::vector<std::pair<Path, ObjectRef>> finished_;
  std::vector<ObjectRef> committed_;
};

}  // namespace shoal

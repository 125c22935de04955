// Adds files to a repository folder in the order that keeps it whole: objects, then key sets, then a channel.
#pragma once

#include <algorithm>
#include <mutex>
#include <set>

#include "protocol/object.h"
#include "store/files.h"

namespace shoal {

// Thread-safe. Until a channel is replaced, a failure or a crash leaves only objects that nothing names.
class RepositoryWriter {
 public:
  // An object that is written bit by bit. One thread at a time.
  class Draft {
   public:
    void append(ByteView bytes);
    uint64_t size() const { return size_; }

   private:
    friend class RepositoryWriter;
    std::unique_ptr<File> file_;
    Path path_;
    Hasher hasher_;
    uint64_t size_ = 0;
  };

  // Makes the folder if needed and locks it for as long as the writer lives, or returns null if another
  // publisher has it.
  static std::unique_ptr<RepositoryWriter> try_open(FileSystem& fs, const Path& root);
  RepositoryWriter(const RepositoryWriter&) = delete;
  RepositoryWriter& operator=(const RepositoryWriter&) = delete;
  // Deletes the objects that no commit took in.
  ~RepositoryWriter();

  const Path& root() const { return root_; }

  // Objects stay out of sight until commit_objects().
  Draft begin_object();
  ObjectRef finish_object(Draft draft);
  ObjectRef add_object(ByteView bytes);
  // Forgets an object that turned out not to be needed.
  void drop_object(const ObjectRef& object);

  // A name for a temporary file, which goes when the writer does.
  Path scratch_path();

  // Gives the finished objects their names, durably. Returns how many bytes the repository did not have.
  uint64_t commit_objects();

  // Replaces a key set or a channel, atomically and durably.
  void save(const std::string& path, ByteView bytes);

 private:
  RepositoryWriter(FileSystem& fs, Path root, std::unique_ptr<Lock> lock);
  bool has(const ObjectRef& object) const;

  FileSystem& fs_;
  Path root_;
  Path drafts_;
  std::unique_ptr<Lock> lock_;
  std::mutex mutex_;
  size_t draft_count_ = 0;
  std::vector<std::pair<Path, ObjectRef>> finished_;
};

}  // namespace shoal

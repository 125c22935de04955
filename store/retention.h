// Keeps the chunks that a rollback needs, and no others. A commit only moves old files aside whole; they
// are cut down afterwards, so that an update never waits for a copy or needs room for one.
#pragma once

#include <unordered_set>

#include "protocol/release.h"
#include "store/install_paths.h"
#include "store/inventory.h"

namespace shoal {

using ChunkPrefixes = std::unordered_set<uint64_t>;

// A new retained file that chunks are appended to, made on first use and not synced. One thread at a time.
class Spill {
 public:
  Spill(FileSystem& fs, const Path& folder) : fs_(fs), path_(folder / contents_.name) {}

  // Stops early, without an error, if `from` is too short.
  void add(File& from, std::span<const RetainedChunk> chunks);
  const RetainedFile& contents() const { return contents_; }

 private:
  FileSystem& fs_;
  RetainedFile contents_{random_hex(8)};
  Path path_;
  std::unique_ptr<File> file_;
  uint64_t size_ = 0;
};

// Rearranges the retained files so that the `wanted` chunks lie close together, and returns their new
// places, which are durable. Every wanted chunk also stays at its old place, so a failure loses nothing.
// The caller holds the updater's lock, records the result, and then calls release_unused_space().
std::vector<RetainedFile> pack_retained(FileSystem& fs, const InstallPaths& paths,
                                        const std::vector<RetainedFile>& files, ChunkPrefixes wanted);

// Deletes what is not in `files`, and cuts those off after their last chunk.
void release_unused_space(FileSystem& fs, const InstallPaths& paths, const std::vector<RetainedFile>& files);

}  // namespace shoal

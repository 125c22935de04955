// Chunks that lie in files on this machine.
#pragma once

#include <mutex>

#include "engine/runtime/context.h"
#include "protocol/entry.h"
#include "protocol/patch/codec.h"
#include "store/chunk_index.h"

namespace shoal {

// Numbers files for ChunkPlace, and keeps the last few open. open() is thread-safe; add() is not.
class FileTable {
 public:
  explicit FileTable(FileSystem& fs) : fs_(fs) {}

  uint32_t add(const Path& path);
  // Null if the file cannot be opened.
  std::shared_ptr<File> open(uint32_t file);
  // False unless `to` was filled. Whoever reads a player's file expects it to fail now and then.
  bool read(ChunkPlace place, MutableBytes to);
  void close_all();

 private:
  FileSystem& fs_;
  std::vector<Path::string_type> paths_;  // a Path is several times larger
  std::mutex mutex_;
  std::vector<std::pair<uint32_t, std::shared_ptr<File>>> recent_;
};

// Parts of a release's stream of bytes, read from wherever their chunks lie. Other parts read as zeros.
// Reading one whose file fails throws `damaged`. It does not check hashes.
class PlacedStream final : public patch::Stream {
 public:
  explicit PlacedStream(FileTable& files) : files_(files) {}

  // In ascending order, before any read.
  void add(Extent extent, ChunkPlace place);
  // The parts within `extents`, which ascend.
  PlacedStream within(std::span<const Extent> extents) const;
  void read(uint64_t offset, MutableBytes to) const override;

 private:
  struct Mapping {
    Extent extent;
    ChunkPlace place;
  };

  std::span<const Mapping> from(uint64_t offset) const;

  FileTable& files_;
  std::vector<Mapping> mappings_;
};

struct PlacedChunk {
  Chunk chunk;
  ChunkPlace place;
};

struct ReadChunk {
  size_t index = 0;
  ByteView bytes;  // lent for the call
  File* file = nullptr;
};

// Reads and hashes chunks on all cores, adding to the context's progress, and passes on those that are right,
// in batches, from several threads at once. Others are skipped.
void read_checked(Context& context, FileTable& files, std::span<const PlacedChunk> chunks,
                  const std::function<void(std::span<const ReadChunk> right)>& use);

}  // namespace shoal

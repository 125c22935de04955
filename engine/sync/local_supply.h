// The chunks that need no download: in installed and borrowed files, retained ones, the stage, and files of
// unknown content.
#pragma once

#include <unordered_map>

#include "engine/local/places.h"
#include "engine/repository/remote_release.h"
#include "engine/sync/survey.h"

namespace shoal {

// One thread at a time; its calls use the context's threads. All that it is given must outlive it.
// It only says where a chunk should be: bytes are hashed when they are read.
class LocalSupply {
 public:
  LocalSupply(Context& context, const Present& present, const Manifest& target, Stage& stage);

  FileTable& files() { return files_; }
  std::optional<ChunkPlace> find(const Hash& id);
  // For a position that the stage holds.
  ChunkPlace staged_place(uint32_t position);

  void scan(std::span<const ScanFile> strays);
  // Marks in the stage the chunks that an earlier run left there.
  void recover_stage();

  // Copies to the stage each of these positions' chunks that is found and is right. Throws `disk`.
  void copy_to_stage(std::span<const uint32_t> positions);

 private:
  std::optional<ChunkPlace> usable_file(uint32_t indexed);

  Context& context_;
  const Present& present_;
  const Manifest& target_;
  Stage& stage_;
  FileTable files_;
  std::unique_ptr<ChunkIndex> index_;
  std::unordered_map<uint32_t, std::optional<ChunkPlace>> indexed_files_;
  std::unordered_map<uint32_t, uint32_t> staged_files_;
  std::unordered_map<Hash, ChunkPlace> others_;
};

// Stage::write for downloaded chunks. Also throws `cancelled`.
void write_to_stage(const Context& context, Stage& stage, std::span<const FetchedChunk> fetched);

}  // namespace shoal

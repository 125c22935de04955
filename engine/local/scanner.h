// Cuts files into chunks and hashes them, on all cores and in bounded memory.
#pragma once

#include "engine/runtime/context.h"
#include "protocol/entry.h"

namespace shoal {

struct ScanFile {
  Path path;
  FileInfo info;               // as it was listed; a file that no longer matches it has failed
  std::optional<Extent> part;  // if not all of it is meant

  Extent extent() const { return part.value_or(Extent{0, info.size}); }
};

struct ScannedChunk {
  size_t file = 0;
  uint64_t offset = 0;  // within the file's extent
  Chunk chunk;
  ByteView bytes;  // lent until `afterwards` returns
};

struct ScanHandlers {
  // Gets every chunk, in file order, a batch at a time and one thread at a time.
  std::function<void(std::span<const ScannedChunk> batch, unsigned worker)> in_order;
  // Follows each batch on the same thread, alongside other threads: the place for slow work. May be empty.
  std::function<void(unsigned worker)> afterwards;
  // Hears, from any thread, of a file that cannot be read or that changed. If it returns, the rest is
  // skipped.
  std::function<void(size_t file, const std::string& cause)> on_failure;
};

// Adds the bytes that it reads to the context's progress. What a handler throws ends the scan.
void scan_files(Context& context, std::span<const ScanFile> files, const ScanHandlers& handlers);

}  // namespace shoal

// Finds a chunk among the installed and retained files. It is a cache of what the manifest and the
// inventory say, and what it points to is hashed before it is used.
#pragma once

#include "protocol/release.h"
#include "store/install_paths.h"
#include "store/inventory.h"

namespace shoal {

struct ChunkPlace {
  uint32_t file = 0;  // an entry's index, or the number of entries plus a retained file's index
  uint64_t offset = 0;
};

// Immutable. Only the thread that opened it may use it.
class ChunkIndex {
 public:
  virtual ~ChunkIndex() = default;
  // Up to a few places, each in another file, with installed files first.
  virtual std::vector<ChunkPlace> find(const Hash& id) const = 0;
};

// Opens the LMDB index if it is whole and current, and otherwise makes one in memory. Changes nothing.
// The caller holds the updater's lock until the index is destroyed.
std::unique_ptr<ChunkIndex> open_index(FileSystem& fs, const InstallPaths& paths, const Manifest& installed,
                                       const Inventory& inventory);

// Rebuilds the LMDB index unless it is whole and current. Where that fails, it leaves none.
void refresh_index(FileSystem& fs, const InstallPaths& paths, const Manifest& installed,
                   const Inventory& inventory);

}  // namespace shoal

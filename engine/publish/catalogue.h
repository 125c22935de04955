// The chunks that a repository holds, and where.
#pragma once

#include <unordered_set>

#include "engine/repository/remote_release.h"
#include "engine/storage/storage.h"

namespace shoal {

// One thread at a time. Add all stored releases first; a packer then adds to the tables itself.
class Catalogue {
 public:
  std::vector<Block> blocks;
  std::unordered_map<Hash, Location> chunks;
  // Of the blocks that a packer made, each as a piece of a torrent, hashed while its bytes were at hand.
  std::unordered_map<uint32_t, Sha1> piece_hashes;

  // Throws as Source does, and may then have added some of the release.
  void add(StoredRelease& stored);

  // Whether an earlier release has the block, as opposed to a packer having made it.
  bool is_stored(uint32_t block) const { return block < stored_blocks_.size(); }

  // Of chunks that are all in the catalogue.
  std::vector<Location> locate(std::span<const Chunk> wanted) const;

  // Hashes those packs of stored releases that `manifest` would rely on, since one that has rotted would
  // spoil every later release too. Warns of the bad ones, forgets their chunks, and returns how many they
  // are.
  size_t forget_damaged_packs(Context& context, Storage& storage, const Manifest& manifest);

 private:
  BlockTable stored_blocks_;
  std::unordered_set<Hash> checked_packs_;
};

}  // namespace shoal

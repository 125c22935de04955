// Turns a build's bytes into a manifest, and its new chunks into packs.
#pragma once

#include <unordered_map>

#include "engine/publish/build_tree.h"
#include "protocol/locations.h"
#include "protocol/release.h"
#include "store/repository_writer.h"

namespace shoal {

// The chunks that a repository holds, and where.
struct Catalogue {
  std::vector<Block> blocks;
  std::unordered_map<Hash, Location> chunks;
};

// Hashes every file. With a `writer`, also stores the chunks that `catalogue` lacks, and adds them to it.
// Throws `usage` for a file that cannot be read, that changes, or that holds the private half of `key`;
// the catalogue is then of no use.
Manifest pack_build(Context& context, const BuildTree& tree, const PublicKey& key, Effort effort,
                    RepositoryWriter* writer, Catalogue& catalogue);

}  // namespace shoal

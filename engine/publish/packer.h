// Turns a build's bytes into a manifest, and its new chunks into packs.
#pragma once

#include "engine/publish/build_tree.h"
#include "engine/publish/catalogue.h"
#include "store/repository_writer.h"

namespace shoal {

// Hashes every file. With a `writer`, also stores the chunks that `catalogue` lacks, and adds them to it.
// Throws `usage` for a file that cannot be read, that changes, or that holds the private half of `key` or a
// studio's secret; the catalogue is then of no use.
Manifest pack_build(Context& context, const BuildTree& tree, const PublicKey& key, Effort effort,
                    RepositoryWriter* writer, Catalogue& catalogue, const KeyRing& keys = {});

// Stores those chunks of the packed build again that plan_repack() picks, in packs of their own, and moves
// them in the catalogue. Throws as pack_build() does.
void repack_build(Context& context, const BuildTree& tree, const Manifest& manifest, Effort effort,
                  RepositoryWriter& writer, Catalogue& catalogue, const KeyRing& keys);

}  // namespace shoal

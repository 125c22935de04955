// Picks the chunks that a release should store again, because a fresh install would download too many dead
// bytes with them. Pure.
#pragma once

#include "engine/publish/catalogue.h"

namespace shoal {

// The new blocks, each as positions in the manifest's chunks; often none. `files` are the entries in the
// order that they were packed, and `catalogue` holds all their chunks. Only chunks of stored releases move.
std::vector<std::vector<uint32_t>> plan_repack(const Manifest& manifest, std::span<const uint32_t> files,
                                               const Catalogue& catalogue, bool is_sealed);

}  // namespace shoal

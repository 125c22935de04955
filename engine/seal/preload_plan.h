// Works out, with no key, which stored bytes an install will need of a locked release.
#pragma once

#include "engine/sources/source.h"
#include "protocol/torrent.h"
#include "store/preload.h"

namespace shoal {

// Runs of objects, each with an id that a signature covers.
struct Slices {
  std::optional<Torrent> torrent;  // that lists them; without one, each is a whole object
  std::vector<Part> parts;
  std::vector<Chunk> ids;
  std::vector<uint32_t> needed;  // positions in those two lists
};

struct PreloadPlan {
  PreloadRecord record;
  std::vector<Slices> batches;
  uint64_t plain_size = 0;  // of the chunks that the install lacks
};

// Chooses the patches from `installed`, or the blocks with chunks that it lacks. Throws as Source does.
PreloadPlan plan_preload(Context& context, Source& source, const Offer& locked,
                         const std::optional<Offer>& installed);

}  // namespace shoal

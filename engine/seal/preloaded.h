// Reads what an install has preloaded: for its own update, and for its peers.
#pragma once

#include "engine/swarm/swarm.h"
#include "store/preload.h"

namespace shoal {

// Takes parts from the folder where it can, and the rest from `origin`, whose counts it reports. The
// context must outlive it.
std::unique_ptr<Source> open_preloaded_source(Context& context, const PreloadFolder& folder,
                                              std::unique_ptr<Source> origin);

// The slices of one torrent, as far as the folder has them.
std::shared_ptr<const Shelf> shelf_of_preload(const PreloadFolder& folder, const Torrent& torrent);

// Offers the folder's complete preloads to peers, for as long as the result is held. Needs no network and
// no key. Throws `disk`, `damaged`, or as Swarm::join().
std::vector<std::shared_ptr<Share>> share_preloads(const Context& context, Swarm& swarm,
                                                   const PreloadFolder& folder,
                                                   std::span<const std::string> trackers);

}  // namespace shoal

#pragma once

#include "engine/swarm/crowd.h"
#include "engine/swarm/stock.h"

namespace shoal {

// One torrent, as a download or a seeder and the wire to its peers both see it.
struct Share {
  // `tell_wire` is called from any thread, with no lock held, when there is news for peers.
  Share(Torrent described, const std::function<void()>& tell_wire)
      : torrent(std::move(described)), stock(torrent, tell_wire), crowd(torrent.piece_count(), tell_wire) {}

  const Torrent torrent;
  Stock stock;
  Crowd crowd;
};

}  // namespace shoal

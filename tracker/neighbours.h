// Which peers a client is told about.
#pragma once

#include "tracker/peer_list.h"

namespace shoal::tracker {

// Adds up to announce.wanted peers to `answer`, never the client itself: those of its site, then of its
// network, then of its address family, then of the other. Within each ring all have the same chance, and
// `random` decides. The work depends on the count chosen, and hardly on the size of the swarm.
//
// A quarter of the places is kept for peers outside the network, if there are enough, so that a crowd behind
// one NAT does not become an island.
void choose_peers(const PeerLists& peers, const Announce& announce, uint32_t random, Answer& answer);

}  // namespace shoal::tracker

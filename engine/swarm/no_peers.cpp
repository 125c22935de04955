// Stands in for libtorrent/ where SHOAL_PEERS is off.
#include "engine/swarm/swarm.h"

namespace shoal {

// NOLINTNEXTLINE(performance-unnecessary-value-param): the real one keeps them
std::unique_ptr<Swarm> open_swarm(Context& /*context*/, PeerOptions /*options*/) {
  fail(ErrorCode::usage, "this build has no peers; leave out --peers, or build with -DSHOAL_PEERS=ON");
}

}  // namespace shoal

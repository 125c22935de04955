// The options of every command that talks to peers.
#pragma once

#include "clients/cli/command_line.h"
#include "engine/swarm/swarm.h"

namespace shoal::cli {

// --peers, --tracker, --peer-listen, --lan-range, --map-ports and the limits on uploads.
void declare_peer_options(Command& command, PeerArguments& to);

// Null with peers off. `download_rate` is as in PeerOptions. Throws `usage`.
std::unique_ptr<Swarm> open_swarm(Context& context, const PeerArguments& arguments,
                                  uint64_t download_rate = 0);

// Prints "seeding on host:port".
void print_seeding(Swarm& swarm);

}  // namespace shoal::cli

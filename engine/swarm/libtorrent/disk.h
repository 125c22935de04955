// libtorrent's disk, as a view of the stocks. It checks pieces by their chunks' SHA-256 ids and answers with
// the published SHA-1, so each byte is hashed once.
#pragma once

#include <libtorrent/disk_interface.hpp>
#include <libtorrent/io_context.hpp>

#include "engine/swarm/share.h"

namespace shoal::swarm {

// Called on the network thread.
struct DiskHooks {
  // The share of the torrent that is being added.
  std::function<std::shared_ptr<Share>()> share_being_added;
  // Whether a peer may be sent this many more bytes.
  std::function<bool(uint64_t bytes)> take_upload;
};

// It reads, checks and stores on `threads` threads of its own.
std::unique_ptr<lt::disk_interface> make_disk(lt::io_context& network, unsigned threads, DiskHooks hooks);

}  // namespace shoal::swarm

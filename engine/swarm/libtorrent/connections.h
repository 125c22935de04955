// A torrent's connections: tells its crowd what peers hold and say, carries its notes, and drops peers that
// are silent or of no use. All of it runs on the network thread.
#pragma once

#include <libtorrent/extensions.hpp>

#include "engine/swarm/libtorrent/territory.h"

namespace shoal::swarm {

// What connections need of their session, which outlives them.
class ConnectionHost {
 public:
  virtual ~ConnectionHost() = default;

  virtual const Context& context() const = 0;
  virtual const Territory& territory() const = 0;
  virtual void on_neighbour_found() = 0;
  virtual void on_bad_peer(const lt::address& address) = 0;
  virtual void on_uploaded(uint64_t bytes) = 0;
};

class Connections : public lt::torrent_plugin {
 public:
  // Sends the crowd's note if it changed.
  virtual void send_news() = 0;
  // Bans the sender of a wrong piece, if it had only one. libtorrent would miss one that has hung up.
  virtual void blame(lt::piece_index_t piece) = 0;
  // To be called several times a second.
  virtual void beat() = 0;
  virtual bool is_empty() const = 0;
  // Returns how many peers were dialled since the last call.
  virtual size_t take_dial_count() = 0;
};

// Calls `on_ready` when libtorrent is about to be ready for the torrent to start.
std::shared_ptr<Connections> make_connections(ConnectionHost& host, std::shared_ptr<Share> share,
                                              std::function<void()> on_ready);

}  // namespace shoal::swarm

// A BitTorrent tracker, with HTTP and UDP on one port, that also gathers the fleet's health.
#pragma once

#include <atomic>
#include <memory>

#include "protocol/torrent.h"
#include "tracker/settings.h"

namespace shoal::tracker {

// It starts no thread: its owner lends them. Every call is thread-safe.
class Service {
 public:
  // Listens on "host:port" or "[IPv6]:port"; port 0 takes a free one, and [::] takes IPv4 too.
  // Throws `usage` if it cannot.
  Service(const std::string& address, const Settings& settings);
  // No thread may be in another call.
  ~Service();

  // Like http://127.0.0.1:43210.
  std::string url() const;

  // From now on, only these torrents can be announced, and these titles reported on. Until the first call,
  // all can.
  void allow_only(std::vector<InfoHash> torrents, VersionsByTitle versions);

  // Each needs a thread, and returns soon after `stop` is set. The first two can use several.
  void serve_http(const std::atomic<bool>& stop);
  void serve_udp(const std::atomic<bool>& stop);
  void expire_peers(const std::atomic<bool>& stop);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace shoal::tracker

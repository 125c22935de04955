// What all connections of a server share.
#pragma once

#include <map>

#include "httpd/server.h"

namespace shoal::httpd {

// Thread-safe. It outlives the connections.
class Site {
 public:
  Site(Server::Handler site_handler, const ServerLimits& site_limits)
      : handler(std::move(site_handler)), limits(site_limits) {}

  // Counts a connection, unless that would break a limit. Each one admitted must be released.
  bool admit(const Address& client);
  void release(const Address& client);
  void count_timeout();
  ServerStats stats() const;

  const Server::Handler handler;
  const ServerLimits limits;

 private:
  mutable std::mutex mutex_;
  std::map<Address, size_t> connections_;
  ServerStats stats_;
};

}  // namespace shoal::httpd

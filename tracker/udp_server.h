// Answers datagrams in batches. Like httpd::Server, it starts no thread.
#pragma once

#include <condition_variable>

#include "httpd/socket.h"
#include "tracker/udp_protocol.h"

namespace shoal::tracker {

class UdpServer {
 public:
  // `protocol` must outlive it. The address [::] takes IPv4 too. Throws `usage` if it cannot listen.
  UdpServer(const Endpoint& endpoint, const UdpProtocol& protocol);

  // Serves until `stop` is set, which it notices within 20 ms. Several threads may call it at once. All but
  // the first sleep until requests queue up, because sharing a light load would only cost wake-ups.
  void run(const std::atomic<bool>& stop);

 private:
  class Batch;

  const httpd::Socket socket_;
  const UdpProtocol& protocol_;
  std::atomic<bool> has_leader_{false};
  std::mutex mutex_;
  std::condition_variable backlog_;
};

}  // namespace shoal::tracker

// A small HTTP/1.1 server with keep-alive. It starts no thread: its owner lends them.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>

#include "httpd/message.h"

namespace shoal::httpd {

struct ServerLimits {
  // Any more are closed at once. The server lowers the total to what the process has descriptors for.
  size_t connections = 10'000;
  size_t connections_per_address = 2'000;
  unsigned ipv6_prefix = 128;  // how many bits of an IPv6 address count as one address; a multiple of 8

  uint32_t header_size = 16 * 1024;  // of a request, with its first line
  uint32_t body_size = 0;            // of a POST; with 0, only GET and HEAD reach the handler

  // For a whole request to arrive, counted from the previous reply.
  std::chrono::milliseconds request_timeout{20'000};
  // How far a client may fall behind taking a reply at `slowest_rate` bytes a second.
  std::chrono::milliseconds send_timeout{60'000};
  uint64_t slowest_rate = 1024;
  // For a LateReply to be sent, or an Arrival to bring a reply's next byte.
  std::chrono::milliseconds wait_timeout{600'000};

  bool serves_lan = false;  // so replies need no pacing
};

// All but the first count from the server's start.
struct ServerStats {
  uint64_t open_connections = 0;
  uint64_t refused_connections = 0;  // over a limit
  uint64_t timeouts = 0;             // of clients that were slow in the middle of a request or a reply
};

class Server {
 public:
  // Called on the threads that are in run(), several at once. Other connections wait meanwhile, so what
  // takes longer than a disk read belongs in a LateReply. If it throws, the reply is a 500.
  using Handler = std::function<Response(const Request&)>;

  // Listens on "host:port" or "[IPv6]:port"; port 0 takes a free one, and [::] takes IPv4 too. Raises the
  // process's limit on descriptors as far as it may. Throws `usage` if it cannot listen.
  Server(const std::string& address, Handler handler, ServerLimits limits = {});
  // No thread may be in run().
  ~Server();

  // These are thread-safe. The URL is like http://127.0.0.1:43210.
  std::string url() const;
  Endpoint endpoint() const;
  ServerStats stats() const;

  // Serves until `stop` is set, which it notices within 20 ms, and then closes this thread's connections.
  // Several threads may call it at once.
  void run(const std::atomic<bool>& stop);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace shoal::httpd

// A small HTTP/1.1 server for GET and HEAD, with keep-alive. It starts no thread: its owner lends them.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>

#include "httpd/message.h"

namespace shoal::httpd {

struct ServerLimits {
  size_t connections = 1000;         // any more are closed at once
  uint32_t header_size = 16 * 1024;  // of a request, with its first line
  // For a whole request to arrive, counted from the previous reply.
  std::chrono::milliseconds request_timeout{20'000};
  // For a client to take any more of a reply.
  std::chrono::milliseconds send_timeout{60'000};
};

class Server {
 public:
  // Called on the threads that are in run(), several at once. If it throws, the reply is a 500.
  using Handler = std::function<Response(const Request&)>;

  // Listens on "host:port" or "[IPv6]:port"; port 0 takes a free one. Throws `usage` if it cannot.
  Server(const std::string& address, Handler handler, ServerLimits limits = {});
  // Closes all connections. No thread may be in run().
  ~Server();

  // Like http://127.0.0.1:43210.
  std::string url() const;

  // Serves until `stop` is set, which it notices within 20 ms. Several threads may call it at once.
  void run(const std::atomic<bool>& stop);

 private:
  class Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace shoal::httpd

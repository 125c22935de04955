// Raw connections on loopback, for tests that must choose every byte.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "httpd/socket.h"

namespace shoal::testing {

// Blocks in each call. Only shut_down() may be called while another thread uses it.
class Socket {
 public:
  // Holds a free port, which refuses connections until listen().
  Socket();
  // Connects to a URL like http://127.0.0.1:1234.
  explicit Socket(const std::string& url);

  std::string url() const;
  void listen() const;
  // The result is not open if this socket was shut down.
  Socket accept() const;
  bool is_open() const { return socket_.is_open(); }

  // Returns false if the other side has gone.
  bool send(std::string_view bytes) const;
  // Up to and including a blank line, or all that came before the other side closed.
  std::string read_head() const;
  std::string read_to_end() const;
  void shut_down() const;

 private:
  explicit Socket(httpd::Socket socket);

  // These return false once the connection is over.
  bool await(httpd::Direction direction) const;
  bool read_more(std::string& text, MutableBytes room) const;

  httpd::Socket socket_;
  std::unique_ptr<std::atomic<bool>> is_shut_down_ = std::make_unique<std::atomic<bool>>();
};

// Sends a GET with these further header lines on a connection of its own, and returns the whole reply.
std::string http_get(const std::string& url, const std::string& target, const std::string& headers = {});

inline std::string body_of(const std::string& reply) {
  return reply.substr(reply.find("\r\n\r\n") + 4);
}

}  // namespace shoal::testing

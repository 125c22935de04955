// A web server on loopback that misbehaves as a test scripts it to.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "protocol/bytes.h"
#include "tests/support/loopback.h"

namespace shoal::testing {

// Contents by repository path.
using ServedFiles = std::map<std::string, std::string>;

// One request, and the means to answer it.
struct Call {
  const Socket& socket;
  size_t number = 0;  // counts the server's requests from zero
  std::string head;
  const std::string* file = nullptr;  // whose path the request's path ends with

  bool mentions(std::string_view text) const { return head.find(text) != std::string::npos; }
  std::string target() const { return head.substr(4, head.find(' ', 4) - 4); }
  std::optional<Extent> range() const;

  // What a sound server would send.
  std::string proper_reply() const;
  void serve() const { socket.send(proper_reply()); }
  void reply(int status, const std::string& headers = {}, std::string_view body = {}) const;
  // A 206 that claims to start at `offset`.
  void reply_range(uint64_t offset, std::string_view body, const std::string& headers = {}) const;
  void redirect(const std::string& to) const { reply(302, "Location: " + to + "\r\n"); }
  // Sends the proper reply with only so much of its body, and hangs up.
  void cut_after(size_t body_size) const;
  // Says nothing until the client leaves.
  void stall() const { socket.read_to_end(); }
};

class FaultServer {
 public:
  // Runs on each connection's own thread, so it must not use Catch2's macros.
  using Script = std::function<void(const Call&)>;

  // `files` must outlive it.
  explicit FaultServer(const ServedFiles& files, Script script = &Call::serve);
  ~FaultServer();

  std::string url() const { return listener_.url(); }
  // The head of each request so far.
  std::vector<std::string> requests() const;
  size_t count(std::string_view text = {}) const;

 private:
  void converse(const Socket& socket);

  const ServedFiles& files_;
  const Script script_;
  Socket listener_;
  mutable std::mutex mutex_;
  std::vector<std::string> requests_;
  std::list<Socket> sockets_;
  std::vector<std::jthread> conversations_;
  std::jthread acceptor_;
};

// `plain` as a gzip stream of stored blocks.
std::string gzip(std::string_view plain);

}  // namespace shoal::testing

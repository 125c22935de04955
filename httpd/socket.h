// The operating system's sockets, called directly: a connection that is answered at once then costs four
// system calls, and never meets the event loop. No call waits.
#pragma once

#include <utility>

#include "httpd/address.h"
#include "protocol/error.h"

namespace shoal::httpd {

enum class Direction { in, out };

// Owns a socket, for one thread at a time. Its transfers return a count of bytes, which is 0 if the socket is
// not ready, or nothing if the connection is over.
class Socket {
 public:
#ifdef _WIN32
  using Handle = uintptr_t;
#else
  using Handle = int;
#endif
  static constexpr Handle kClosed = static_cast<Handle>(-1);
  using Count = std::optional<size_t>;

  explicit Socket(Handle handle = kClosed) : handle_(handle) {}
  Socket(Socket&& other) noexcept : handle_(std::exchange(other.handle_, kClosed)) {}
  ~Socket();

  // The address [::] takes IPv4 too. Throws `usage`.
  static Socket listen(const Endpoint& endpoint, bool serves_lan);

  bool is_open() const {
    return handle_ != kClosed;
  }
  Handle handle() const {
    return handle_;
  }
  Endpoint local_endpoint() const;

  struct Accepted;
  // Several threads may call this at once.
  Accepted accept() const;

  Count receive(MutableBytes to) const;
  // With `more`, a part-filled packet waits for the next send, or for the close.
  Count send(ByteView first, ByteView second, bool more) const;
  // Only under a BrokenPipeGuard. A file that is too short ends the connection.
  Count send_file(intptr_t file, Extent extent) const;

  void finish_sending() const;
  // Makes the close throw away what the client has not taken.
  void discard_unsent() const;
  bool has_hung_up() const;

 private:
  Handle handle_;
};

struct Socket::Accepted {
  Socket socket;  // not open if nobody waits, or on a failure
  Address client;
  bool failed = false;  // most likely for want of descriptors
};

// While it lives, sending to a client that has gone raises no signal on this thread.
class BrokenPipeGuard {
 public:
  BrokenPipeGuard();
  BrokenPipeGuard(const BrokenPipeGuard&) = delete;
  BrokenPipeGuard& operator=(const BrokenPipeGuard&) = delete;
  ~BrokenPipeGuard();

 private:
  bool was_blocked_;
};

// Lets the process open as many descriptors as it is allowed to ask for, and returns that number.
size_t raise_descriptor_limit();

}  // namespace shoal::httpd

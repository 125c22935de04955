// The BSD socket calls that all systems share, and the few things in which they differ.
#pragma once

#ifdef _WIN32
#include <winsock2.h>
#include <ws2tcpip.h>
#else
#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#endif

#include <chrono>

#include "httpd/socket.h"

namespace shoal::httpd {

union NativeEndpoint {
  sockaddr_in6 v6;
  sockaddr_in v4;
  sockaddr any;
};

NativeEndpoint to_native(const Endpoint& endpoint);
Endpoint from_native(const NativeEndpoint& native);

// Most options only tune, so most callers ignore a failure.
template <typename Value>
bool set_option(const Socket& socket, int level, int name, const Value& value) {
  return ::setsockopt(socket.handle(), level, name, reinterpret_cast<const char*>(&value), sizeof value) == 0;
}

// `type` is SOCK_STREAM or SOCK_DGRAM. The address [::] takes IPv4 too. Throws `usage`.
Socket bind_socket(const Endpoint& endpoint, int type);

// Each system has its own of the following.

// Comes before any call that takes no Socket.
void start_sockets();
// One that never waits, and that no child inherits. Not open on a failure.
Socket open_socket(int family, int type);
// Before a bind: nobody else can then take the port, and a server that restarts gets it back at once.
void claim_port(const Socket& socket, int type);
void tune_listener(const Socket& socket, bool serves_lan);
std::string last_socket_error();

// Whether a transfer would now succeed or fail rather than wait.
bool becomes_ready(const Socket& socket, Direction direction, std::chrono::milliseconds timeout);

}  // namespace shoal::httpd

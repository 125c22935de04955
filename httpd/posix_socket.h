// What stream and datagram sockets share on Linux.
#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include "httpd/socket.h"

namespace shoal::httpd {

union NativeEndpoint {
  sockaddr_in6 v6;
  sockaddr_in v4;
  sockaddr any;
};

NativeEndpoint to_native(const Endpoint& endpoint);
Endpoint from_native(const NativeEndpoint& native);

// Options only tune, so a failure is ignored.
void set_option(const Socket& socket, int level, int name, int value);

// `type` is SOCK_STREAM or SOCK_DGRAM. The address [::] takes IPv4 too. Throws `usage`.
Socket bind_socket(const Endpoint& endpoint, int type);

}  // namespace shoal::httpd

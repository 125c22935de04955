#include "httpd/native_socket.h"

#include <limits>

namespace shoal::httpd {
namespace {

[[noreturn]] void fail_to_listen(const Endpoint& endpoint) {
  const std::string cause = last_socket_error();
  fail(ErrorCode::usage, "cannot listen on {}: {}; choose another address or port", endpoint.text(), cause);
}

}  // namespace

NativeEndpoint to_native(const Endpoint& endpoint) {
  NativeEndpoint native{};
  const ByteView address = endpoint.address.packed();
  if (endpoint.address.is_v4()) {
    native.v4 = {.sin_family = AF_INET, .sin_port = htons(endpoint.port)};
    std::memcpy(&native.v4.sin_addr, address.data(), sizeof native.v4.sin_addr);
  } else {
    native.v6 = {.sin6_family = AF_INET6, .sin6_port = htons(endpoint.port)};
    std::memcpy(&native.v6.sin6_addr, address.data(), address.size());
  }
  return native;
}

Endpoint from_native(const NativeEndpoint& native) {
  if (native.any.sa_family == AF_INET6) {
    return {Address::from_bytes(native.v6.sin6_addr.s6_addr), ntohs(native.v6.sin6_port)};
  }
  return {Address::from_bytes({reinterpret_cast<const uint8_t*>(&native.v4.sin_addr), 4}),
          ntohs(native.v4.sin_port)};
}

Socket bind_socket(const Endpoint& endpoint, int type) {
  const NativeEndpoint native = to_native(endpoint);
  Socket socket = open_socket(native.any.sa_family, type);
  if (!socket.is_open()) fail_to_listen(endpoint);
  if (!endpoint.address.is_v4()) set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  claim_port(socket, type);
  if (::bind(socket.handle(), &native.any, sizeof native) != 0) fail_to_listen(endpoint);
  return socket;
}

Socket Socket::listen(const Endpoint& endpoint, bool serves_lan) {
  Socket socket = bind_socket(endpoint, SOCK_STREAM);
  // Each system cuts this down to the longest queue that it allows.
  if (::listen(socket.handle_, std::numeric_limits<int>::max()) != 0) fail_to_listen(endpoint);
  // Connections inherit the listener's options.
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  tune_listener(socket, serves_lan);
  return socket;
}

Endpoint Socket::local_endpoint() const {
  NativeEndpoint native{};
  socklen_t size = sizeof native;
  ::getsockname(handle_, &native.any, &size);
  return from_native(native);
}

void Socket::discard_unsent() const {
  set_option(*this, SOL_SOCKET, SO_LINGER, linger{.l_onoff = 1, .l_linger = 0});
}

}  // namespace shoal::httpd

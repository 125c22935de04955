#include "httpd/posix_socket.h"

#include <netinet/tcp.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

namespace shoal::httpd {
namespace {

[[noreturn]] void fail_to_listen(const Endpoint& endpoint, int error = errno) {
  fail(ErrorCode::usage, "cannot listen on {}: {}; choose another address or port", endpoint.text(),
       std::generic_category().message(error));
}

Socket::Count count_of(ssize_t result) {
  if (result > 0) return static_cast<size_t>(result);
  if (result < 0 && (errno == EAGAIN || errno == EINTR)) return 0;
  return std::nullopt;
}

sigset_t broken_pipe_signal() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  return signals;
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

void set_option(const Socket& socket, int level, int name, int value) {
  ::setsockopt(socket.handle(), level, name, &value, sizeof value);
}

Socket bind_socket(const Endpoint& endpoint, int type) {
  const NativeEndpoint native = to_native(endpoint);
  Socket socket(::socket(native.any.sa_family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!socket.is_open()) fail_to_listen(endpoint);
  if (!endpoint.address.is_v4()) set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  // For datagrams, this would let two servers share the port.
  if (type == SOCK_STREAM) set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
  if (::bind(socket.handle(), &native.any, sizeof native) != 0) fail_to_listen(endpoint);
  return socket;
}

Socket::~Socket() {
  if (is_open()) ::close(handle_);
}

Socket Socket::listen(const Endpoint& endpoint, bool serves_lan) {
  constexpr int kLongestQueue = 65535;
  Socket socket = bind_socket(endpoint, SOCK_STREAM);
  if (::listen(socket.handle_, kLongestQueue) != 0) fail_to_listen(endpoint);
  // Connections inherit these. One is accepted only once its request is there, and the reply acknowledges it.
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  set_option(socket, IPPROTO_TCP, TCP_DEFER_ACCEPT, 1);
  set_option(socket, IPPROTO_TCP, TCP_QUICKACK, 0);
  // A short queue in the kernel keeps counts of sent bytes true, and leaves the sending to the server's
  // threads.
  set_option(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, 1280 * kKiB);
  // Where BBR is the default, its pacing halves what a core can send, and a LAN has no use for it.
  constexpr std::string_view kUnpaced = "cubic";
  if (serves_lan) ::setsockopt(socket.handle_, IPPROTO_TCP, TCP_CONGESTION, kUnpaced.data(), kUnpaced.size());
  return socket;
}

Endpoint Socket::local_endpoint() const {
  NativeEndpoint native{};
  socklen_t size = sizeof native;
  ::getsockname(handle_, &native.any, &size);
  return from_native(native);
}

Socket::Accepted Socket::accept() const {
  NativeEndpoint native{};
  socklen_t size = sizeof native;
  const int handle = ::accept4(handle_, &native.any, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
  const bool failed = handle < 0 && errno != EAGAIN && errno != EINTR && errno != ECONNABORTED;
  return {Socket(handle), from_native(native).address, failed};
}

Socket::Count Socket::receive(MutableBytes to) const {
  return count_of(::recv(handle_, to.data(), to.size(), 0));
}

Socket::Count Socket::send(ByteView first, ByteView second, bool more) const {
  std::array<iovec, 2> parts{{{const_cast<uint8_t*>(first.data()), first.size()},
                              {const_cast<uint8_t*>(second.data()), second.size()}}};
  const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
  return count_of(::sendmsg(handle_, &message, MSG_NOSIGNAL | (more ? MSG_MORE : 0)));
}

Socket::Count Socket::send_file(intptr_t file, Extent extent) const {
  auto offset = static_cast<off_t>(extent.offset);
  return count_of(::sendfile(handle_, static_cast<int>(file), &offset, extent.size));
}

void Socket::finish_sending() const {
  ::shutdown(handle_, SHUT_WR);
}

void Socket::discard_unsent() const {
  const linger none{.l_onoff = 1, .l_linger = 0};
  ::setsockopt(handle_, SOL_SOCKET, SO_LINGER, &none, sizeof none);
}

bool Socket::has_hung_up() const {
  pollfd wish{.fd = handle_, .events = POLLRDHUP};
  return ::poll(&wish, 1, 0) > 0;
}

BrokenPipeGuard::BrokenPipeGuard() {
  const sigset_t signals = broken_pipe_signal();
  sigset_t before;
  ::pthread_sigmask(SIG_BLOCK, &signals, &before);
  was_blocked_ = sigismember(&before, SIGPIPE) == 1;
}

BrokenPipeGuard::~BrokenPipeGuard() {
  if (was_blocked_) return;
  const sigset_t signals = broken_pipe_signal();
  const timespec at_once{};
  ::sigtimedwait(&signals, nullptr, &at_once);
  ::pthread_sigmask(SIG_UNBLOCK, &signals, nullptr);
}

size_t raise_descriptor_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  return ::setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

}  // namespace shoal::httpd

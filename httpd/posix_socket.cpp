#include <poll.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "httpd/native_socket.h"

namespace shoal::httpd {
namespace {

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

void start_sockets() {}

Socket open_socket(int family, int type) {
  return Socket(::socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

void claim_port(const Socket& socket, int type) {
  // For datagrams, this would let two servers share the port.
  if (type == SOCK_STREAM) set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
}

std::string last_socket_error() {
  return std::generic_category().message(errno);
}

bool becomes_ready(const Socket& socket, Direction direction, std::chrono::milliseconds timeout) {
  pollfd wish{.fd = socket.handle(), .events = direction == Direction::in ? short{POLLIN} : short{POLLOUT}};
  return ::poll(&wish, 1, static_cast<int>(timeout.count())) > 0;
}

Socket::~Socket() {
  if (is_open()) ::close(handle_);
}

void tune_listener(const Socket& socket, bool serves_lan) {
  // A connection is accepted only once its request is there, and the reply acknowledges it.
  set_option(socket, IPPROTO_TCP, TCP_DEFER_ACCEPT, 1);
  set_option(socket, IPPROTO_TCP, TCP_QUICKACK, 0);
  // A short queue in the kernel keeps counts of sent bytes true, and leaves the sending to the server's
  // threads.
  set_option(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, static_cast<int>(1280 * kKiB));
  // Where BBR is the default, its pacing halves what a core can send, and a LAN has no use for it.
  constexpr std::string_view kUnpaced = "cubic";
  if (serves_lan)
    ::setsockopt(socket.handle(), IPPROTO_TCP, TCP_CONGESTION, kUnpaced.data(), kUnpaced.size());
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

}  // namespace shoal::httpd

#include <array>

#include "httpd/native_socket.h"
#include "protocol/windows_text.h"

namespace shoal::httpd {
namespace {

// Windows takes all that one call offers, however much, and copies it.
constexpr size_t kLargestTransfer = 256 * kKiB;

Socket::Count count_of(int result) {
  if (result > 0) return static_cast<size_t>(result);
  if (result < 0 && ::WSAGetLastError() == WSAEWOULDBLOCK) return 0;
  return std::nullopt;
}

WSABUF to_buffer(ByteView bytes) {
  return {static_cast<ULONG>(std::min(bytes.size(), kLargestTransfer)),
          const_cast<char*>(as_text(bytes).data())};
}

short poll_one(const Socket& socket, short events, std::chrono::milliseconds timeout) {
  WSAPOLLFD wish{socket.handle(), events, 0};
  return ::WSAPoll(&wish, 1, static_cast<int>(timeout.count())) > 0 ? wish.revents : short{0};
}

}  // namespace

void start_sockets() {
  [[maybe_unused]] static const int result = [] {
    WSADATA unused;
    return ::WSAStartup(MAKEWORD(2, 2), &unused);
  }();
}

Socket open_socket(int family, int type) {
  start_sockets();
  Socket socket(::WSASocketW(family, type, 0, nullptr, 0, WSA_FLAG_OVERLAPPED | WSA_FLAG_NO_HANDLE_INHERIT));
  u_long never_waits = 1;
  if (socket.is_open()) ::ioctlsocket(socket.handle(), static_cast<long>(FIONBIO), &never_waits);
  return socket;
}

// Windows gives a port back at once anyway, and its SO_REUSEADDR would let a second server take one in use.
void claim_port(const Socket& /*socket*/, int /*type*/) {}

void tune_listener(const Socket& /*socket*/, bool /*serves_lan*/) {}

std::string last_socket_error() {
  return windows::describe_error(static_cast<unsigned long>(::WSAGetLastError()));
}

bool becomes_ready(const Socket& socket, Direction direction, std::chrono::milliseconds timeout) {
  return poll_one(socket, direction == Direction::in ? POLLRDNORM : POLLWRNORM, timeout) != 0;
}

Socket::~Socket() {
  if (is_open()) ::closesocket(handle_);
}

Socket::Accepted Socket::accept() const {
  NativeEndpoint native{};
  int size = sizeof native;
  Socket socket(::accept(handle_, &native.any, &size));
  const int error = socket.is_open() ? 0 : ::WSAGetLastError();
  // It has inherited the event that the listener is watched with.
  if (socket.is_open()) ::WSAEventSelect(socket.handle_, nullptr, 0);
  return {std::move(socket), from_native(native).address,
          error != 0 && error != WSAEWOULDBLOCK && error != WSAECONNRESET};
}

Socket::Count Socket::receive(MutableBytes to) const {
  const WSABUF buffer = to_buffer(to);
  return count_of(::recv(handle_, buffer.buf, static_cast<int>(buffer.len), 0));
}

Socket::Count Socket::send(ByteView first, ByteView second, bool /*more*/) const {
  std::array<WSABUF, 2> parts{to_buffer(first), to_buffer(second)};
  const DWORD whole_parts = parts[0].len == first.size() ? 2 : 1;
  DWORD sent = 0;
  const int result = ::WSASend(handle_, parts.data(), whole_parts, &sent, 0, nullptr, nullptr);
  return count_of(result == 0 ? static_cast<int>(sent) : result);
}

// Files offer no handle here, since desktop Windows runs only two such transfers at a time.
Socket::Count Socket::send_file(intptr_t /*file*/, Extent /*extent*/) const {
  return std::nullopt;
}

void Socket::finish_sending() const {
  ::shutdown(handle_, SD_SEND);
}

bool Socket::has_hung_up() const {
  return (poll_one(*this, POLLRDNORM, {}) & (POLLHUP | POLLERR)) != 0;
}

BrokenPipeGuard::BrokenPipeGuard() : was_blocked_(true) {}

BrokenPipeGuard::~BrokenPipeGuard() = default;

size_t raise_descriptor_limit() {
  constexpr size_t kHandlesOfAProcess = size_t{1} << 24;
  return kHandlesOfAProcess;
}

}  // namespace shoal::httpd

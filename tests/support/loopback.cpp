#include "tests/support/loopback.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <system_error>
#include <utility>

namespace shoal::testing {
namespace {

void check(int result) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), "loopback socket");
}

sockaddr_in loopback(int port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(static_cast<uint16_t>(port)),
          .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

}  // namespace

Socket::Socket() : descriptor_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const sockaddr_in address = loopback(0);
  check(bind(descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address));
  const int yes = 1;
  check(setsockopt(descriptor_, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof yes));
}

Socket::Socket(const std::string& url) : Socket() {
  const sockaddr_in address = loopback(std::stoi(url.substr(url.rfind(':') + 1)));
  check(connect(descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address));
}

Socket::Socket(Socket&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}

Socket::~Socket() {
  if (is_open()) close(descriptor_);
}

std::string Socket::url() const {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  check(getsockname(descriptor_, reinterpret_cast<sockaddr*>(&address), &size));
  return "http://127.0.0.1:" + std::to_string(ntohs(address.sin_port));
}

void Socket::listen() const {
  check(::listen(descriptor_, 128));
}

Socket Socket::accept() const {
  return Socket(accept4(descriptor_, nullptr, nullptr, SOCK_CLOEXEC));
}

bool Socket::send(std::string_view bytes) const {
  return ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
}

std::string Socket::read_head() const {
  std::string head;
  for (char letter = 0; !head.ends_with("\r\n\r\n") && recv(descriptor_, &letter, 1, 0) == 1;) head += letter;
  return head;
}

std::string Socket::read_to_end() const {
  std::string all;
  std::array<char, 65536> piece{};
  for (ssize_t size = 0; (size = recv(descriptor_, piece.data(), piece.size(), 0)) > 0;) {
    all.append(piece.data(), static_cast<size_t>(size));
  }
  return all;
}

void Socket::shut_down() const {
  shutdown(descriptor_, SHUT_RDWR);
}

std::string http_get(const std::string& url, const std::string& target, const std::string& headers) {
  const Socket socket(url);
  socket.send("GET " + target + " HTTP/1.1\r\nHost: test\r\nConnection: close\r\n" + headers + "\r\n");
  return socket.read_to_end();
}

}  // namespace shoal::testing

#include "tests/support/loopback.h"

#include <array>
#include <stdexcept>

#include "httpd/native_socket.h"

namespace shoal::testing {
namespace {

using httpd::Direction;

constexpr int kBothDirections = 2;  // SHUT_RDWR and SD_BOTH

void check(int result) {
  if (result < 0) throw std::runtime_error("loopback socket: " + httpd::last_socket_error());
}

httpd::Endpoint loopback(int port) {
  return {httpd::Address::from_bytes(std::array<uint8_t, 4>{127, 0, 0, 1}), static_cast<uint16_t>(port)};
}

}  // namespace

Socket::Socket() : Socket(httpd::bind_socket(loopback(0), SOCK_STREAM)) {}

Socket::Socket(httpd::Socket socket) : socket_(std::move(socket)) {
  set_option(socket_, IPPROTO_TCP, TCP_NODELAY, 1);
}

Socket::Socket(const std::string& url) : Socket() {
  const httpd::NativeEndpoint server = to_native(loopback(std::stoi(url.substr(url.rfind(':') + 1))));
  static_cast<void>(::connect(socket_.handle(), &server.any, sizeof server.v4));
  await(Direction::out);
}

std::string Socket::url() const {
  return "http://" + socket_.local_endpoint().text();
}

void Socket::listen() const {
  check(::listen(socket_.handle(), 128));
}

bool Socket::await(Direction direction) const {
  // Windows does not wake a thread whose socket is shut down.
  while (!*is_shut_down_ && !becomes_ready(socket_, direction, std::chrono::milliseconds(10))) {
  }
  return !*is_shut_down_;
}

Socket Socket::accept() const {
  while (await(Direction::in)) {
    if (auto accepted = socket_.accept(); accepted.socket.is_open())
      return Socket(std::move(accepted.socket));
  }
  return Socket(httpd::Socket());
}

bool Socket::send(std::string_view bytes) const {
  while (!bytes.empty()) {
    const auto count = socket_.send(as_bytes(bytes), {}, false);
    if (!count || (*count == 0 && !await(Direction::out))) return false;
    bytes.remove_prefix(*count);
  }
  return true;
}

bool Socket::read_more(std::string& text, MutableBytes room) const {
  const auto count = socket_.receive(room);
  if (count) text += as_text(room.first(*count));
  return count && (*count > 0 || await(Direction::in));
}

std::string Socket::read_head() const {
  std::string head;
  for (std::array<uint8_t, 1> letter{}; !head.ends_with("\r\n\r\n") && read_more(head, letter);) {
  }
  return head;
}

std::string Socket::read_to_end() const {
  std::string all;
  for (Bytes piece(64 * kKiB); read_more(all, piece);) {
  }
  return all;
}

void Socket::shut_down() const {
  *is_shut_down_ = true;
  ::shutdown(socket_.handle(), kBothDirections);
}

std::string http_get(const std::string& url, const std::string& target, const std::string& headers) {
  const Socket socket(url);
  socket.send("GET " + target + " HTTP/1.1\r\nHost: test\r\nConnection: close\r\n" + headers + "\r\n");
  return socket.read_to_end();
}

}  // namespace shoal::testing

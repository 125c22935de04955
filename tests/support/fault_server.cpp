#include "tests/support/fault_server.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/crc.hpp>

namespace shoal::testing {
namespace {

std::string format_reply(int status, const std::string& headers, std::string_view body) {
  return fmt::format("HTTP/1.1 {} Scripted\r\nContent-Length: {}\r\n{}\r\n", status, body.size(), headers)
      .append(body);
}

std::string content_range(uint64_t offset, size_t size, size_t total) {
  return fmt::format("Content-Range: bytes {}-{}/{}\r\n", offset, offset + size - 1, total);
}

template <typename Integer>
void append_le(std::string& to, size_t value) {
  for (size_t byte = 0; byte < sizeof(Integer); ++byte) to += static_cast<char>(value >> (8 * byte));
}

}  // namespace

std::optional<Extent> Call::range() const {
  constexpr std::string_view kName = "\r\nRange: bytes=";
  const size_t at = head.find(kName);
  if (at == std::string::npos) return std::nullopt;
  const uint64_t first = std::stoull(head.substr(at + kName.size()));
  return Extent{first, std::stoull(head.substr(head.find('-', at) + 1)) + 1 - first};
}

std::string Call::proper_reply() const {
  if (file == nullptr) return format_reply(404, {}, "not found");
  const std::optional<Extent> asked = range();
  if (!asked) return format_reply(200, {}, *file);
  if (asked->offset >= file->size()) return format_reply(416, {}, {});
  const std::string_view body = std::string_view(*file).substr(asked->offset, asked->size);
  return format_reply(206, content_range(asked->offset, body.size(), file->size()), body);
}

void Call::reply(int status, const std::string& headers, std::string_view body) const {
  socket.send(format_reply(status, headers, body));
}

void Call::reply_range(uint64_t offset, std::string_view body, const std::string& headers) const {
  reply(206, content_range(offset, body.size(), file->size()) + headers, body);
}

void Call::cut_after(size_t body_size) const {
  const std::string whole = proper_reply();
  socket.send(whole.substr(0, whole.find("\r\n\r\n") + 4 + body_size));
  socket.shut_down();
}

FaultServer::FaultServer(const ServedFiles& files, Script script)
    : files_(files), script_(std::move(script)) {
  listener_.listen();
  acceptor_ = std::jthread([this] {
    while (sockets_.emplace_back(listener_.accept()).is_open()) {
      conversations_.emplace_back([this, &socket = sockets_.back()] { converse(socket); });
    }
  });
}

FaultServer::~FaultServer() {
  listener_.shut_down();
  acceptor_.join();
  for (const Socket& socket : sockets_) socket.shut_down();
}

void FaultServer::converse(const Socket& socket) {
  for (std::string head; (head = socket.read_head()).ends_with("\r\n\r\n");) {
    Call call{socket, 0, head};
    const std::string path = call.target().substr(0, call.target().find('?'));
    for (const auto& [name, content] : files_) {
      if (path.ends_with("/" + name)) call.file = &content;
    }
    {
      const std::lock_guard lock(mutex_);
      call.number = requests_.size();
      requests_.push_back(head);
    }
    script_(call);
  }
}

std::vector<std::string> FaultServer::requests() const {
  const std::lock_guard lock(mutex_);
  return requests_;
}

size_t FaultServer::count(std::string_view text) const {
  return static_cast<size_t>(std::ranges::count_if(
      requests(), [&](const std::string& head) { return head.find(text) != std::string::npos; }));
}

std::string gzip(std::string_view plain) {
  std::string stream("\x1f\x8b\x08\0\0\0\0\0\0\x03", 10);
  for (std::string_view rest = plain; !rest.empty();) {
    const std::string_view block = rest.substr(0, 0xffff);
    rest.remove_prefix(block.size());
    append_le<uint8_t>(stream, rest.empty() ? 1 : 0);
    append_le<uint16_t>(stream, block.size());
    append_le<uint16_t>(stream, ~block.size());
    stream += block;
  }
  boost::crc_32_type crc;
  crc.process_bytes(plain.data(), plain.size());
  append_le<uint32_t>(stream, crc.checksum());
  append_le<uint32_t>(stream, plain.size());
  return stream;
}

}  // namespace shoal::testing

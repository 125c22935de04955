#include "engine/discovery/beacon.h"

namespace shoal::discovery {
namespace {

constexpr std::string_view kQueryMark = "SHOAL?01";
constexpr std::string_view kAnswerMark = "SHOAL!01";
constexpr size_t kQuerySize = 32;

Bytes marked(std::string_view mark, const Nonce& nonce) {
  return to_bytes(as_bytes(std::string(mark).append(as_text(nonce))));
}

}  // namespace

Bytes encode_query(const Nonce& nonce) {
  Bytes query = marked(kQueryMark, nonce);
  query.resize(kQuerySize);
  return query;
}

std::optional<Nonce> decode_query(ByteView datagram) {
  if (datagram.size() < kQuerySize || !as_text(datagram).starts_with(kQueryMark)) return std::nullopt;
  Nonce nonce;
  std::memcpy(nonce.data(), datagram.data() + kQueryMark.size(), nonce.size());
  return nonce;
}

Bytes encode_answer(const Nonce& nonce, uint16_t http_port) {
  Bytes answer = marked(kAnswerMark, nonce);
  answer.resize(answer.size() + sizeof http_port);
  store_le(answer.data() + answer.size() - sizeof http_port, http_port);
  return answer;
}

std::optional<uint16_t> decode_answer(ByteView datagram, const Nonce& nonce) {
  const Bytes start = marked(kAnswerMark, nonce);
  if (datagram.size() < start.size() + sizeof(uint16_t) || !as_text(datagram).starts_with(as_text(start)))
    return std::nullopt;
  const auto port = load_le<uint16_t>(datagram.data() + start.size());
  return port == 0 ? std::nullopt : std::optional(port);
}

}  // namespace shoal::discovery

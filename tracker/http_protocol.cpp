#include "tracker/http_protocol.h"

#include <charconv>

#include "httpd/query.h"
#include "protocol/parse_integer.h"

namespace shoal::tracker {
namespace {

constexpr uint32_t kShortestInterval = 30;

// The caller writes a dictionary's keys in sorted order.
class Bencoder {
 public:
  explicit Bencoder(size_t expected_size) { text.reserve(expected_size); }

  Bencoder& mark(char letter) {
    text += letter;
    return *this;
  }
  Bencoder& string(std::string_view value) {
    digits(value.size()).mark(':').text += value;
    return *this;
  }
  Bencoder& number(std::string_view key, uint64_t value) {
    return string(key).mark('i').digits(value).mark('e');
  }

  std::string text;

 private:
  Bencoder& digits(uint64_t value) {
    std::array<char, 20> buffer;
    text.append(buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), value).ptr);
    return *this;
  }
};

bool decode_hash(std::string_view escaped, InfoHash& to) {
  return httpd::percent_decode(escaped, to) == to.size();
}

// Reads only what the tracker uses, and is as lenient about that as clients need.
std::optional<Announce> parse_announce(std::string_view query, const Address& client) {
  Announce announce{.takes_both_families = true};
  bool has_hash = false;
  std::optional<uint16_t> port;
  while (!query.empty()) {
    const auto [name, value] = httpd::take_parameter(query);
    if (name == "info_hash") {
      has_hash = decode_hash(value, announce.info_hash);
    } else if (name == "port") {
      port = parse_integer<uint16_t>(value);
    } else if (name == "left") {
      announce.is_seed = parse_integer<uint64_t>(value) == uint64_t{0};
    } else if (name == "numwant") {
      announce.wanted = parse_integer<uint32_t>(value).value_or(kUsualPeers);
    } else if (name == "event") {
      announce.event = value == "stopped"     ? Event::stopped
                       : value == "completed" ? Event::completed
                                              : Event::none;
    }
  }
  if (!has_hash || !port) return std::nullopt;
  announce.peer = {client, *port};
  return announce;
}

// Sorted and distinct, as a dictionary's keys must be. Empty if the query is malformed.
std::vector<InfoHash> parse_scrape(std::string_view query) {
  std::vector<InfoHash> torrents;
  while (!query.empty() && torrents.size() < kMostScrapes) {
    const auto [name, value] = httpd::take_parameter(query);
    if (name == "info_hash" && !decode_hash(value, torrents.emplace_back())) return {};
  }
  std::sort(torrents.begin(), torrents.end());
  torrents.erase(std::unique(torrents.begin(), torrents.end()), torrents.end());
  return torrents;
}

std::string refuse(Registry& registry, Refusal refusal) {
  registry.metrics().count(refusal);
  return Bencoder(80).mark('d').string("failure reason").string(reason_of(refusal)).mark('e').text;
}

}  // namespace

std::string answer_http_announce(Registry& registry, std::string_view query, const Address& client,
                                 Clock::time_point now) {
  registry.metrics().count(RequestKind::http_announce);
  const std::optional<Announce> announce = parse_announce(query, client);
  if (!announce) return refuse(registry, Refusal::malformed);
  Answer answer;
  if (const auto refusal = registry.announce(*announce, now, answer)) return refuse(registry, *refusal);

  Bencoder reply(128 + answer.peers_v4.size() + answer.peers_v6.size());
  reply.mark('d').number("complete", answer.counts.seeds).number("incomplete", answer.counts.leechers);
  reply.number("interval", answer.interval_seconds);
  reply.number("min interval", std::min(answer.interval_seconds, kShortestInterval));
  reply.string("peers").string(as_text(answer.peers_v4));
  if (!answer.peers_v6.empty()) reply.string("peers6").string(as_text(answer.peers_v6));
  return std::move(reply.mark('e').text);
}

std::string answer_http_scrape(Registry& registry, std::string_view query, const Address& client,
                               Clock::time_point now) {
  registry.metrics().count(RequestKind::http_scrape);
  // A scrape of everything is refused too: it would be huge, and would tell the hashes of private titles.
  const std::vector<InfoHash> torrents = parse_scrape(query);
  if (torrents.empty()) return refuse(registry, Refusal::malformed);
  std::vector<SwarmCounts> counts;
  if (const auto refusal = registry.scrape(client, torrents, now, counts)) return refuse(registry, *refusal);

  Bencoder reply(100 * torrents.size());
  reply.mark('d').string("files").mark('d');
  for (size_t index = 0; index < torrents.size(); ++index) {
    reply.string(as_text(torrents[index])).mark('d').number("complete", counts[index].seeds);
    reply.number("downloaded", counts[index].downloads)
        .number("incomplete", counts[index].leechers)
        .mark('e');
  }
  return std::move(reply.mark('e').mark('e').text);
}

}  // namespace shoal::tracker

#include "tracker/udp_protocol.h"

#include "tracker/big_endian.h"

namespace shoal::tracker {
namespace {

using namespace std::chrono_literals;

enum Action : uint32_t { kConnect, kAnnounce, kScrape, kError };

constexpr uint64_t kProtocolId = 0x41727101980;
// An id holds for the period that it was made in, and for the next.
constexpr auto kIdPeriod = 120s;

// Where a request's fields begin.
constexpr size_t kActionAt = 8;
constexpr size_t kTransactionAt = 12;
constexpr size_t kHeaderSize = 16;
constexpr size_t kLeftAt = 64;
constexpr size_t kEventAt = 80;
constexpr size_t kWantedAt = 92;
constexpr size_t kPortAt = 96;
constexpr size_t kAnnounceSize = 98;

constexpr size_t kAnswerHeaderSize = 20;
constexpr uint32_t kMostPeersV6 = (kLargestReply - kAnswerHeaderSize) / kPackedSizeV6;
static_assert(kAnswerHeaderSize + kMostPeers * kPackedSizeV4 <= kLargestReply);
static_assert(8 + kMostScrapes * 12 <= kLargestReply);

InfoHash hash_at(ByteView request, size_t offset) {
  return load_le<InfoHash>(&request[offset]);
}

}  // namespace

class UdpProtocol::Writer {
 public:
  Writer(ReplyBuffer buffer, uint32_t action, uint32_t transaction) : begin_(buffer.data()), end_(begin_) {
    numbers(action, transaction);
  }

  template <typename... Unsigned>
  Writer& numbers(Unsigned... values) {
    ((end_ = store_be(end_, values)), ...);
    return *this;
  }
  Writer& bytes(ByteView more) {
    end_ = std::copy(more.begin(), more.end(), end_);
    return *this;
  }
  size_t size() const { return static_cast<size_t>(end_ - begin_); }

 private:
  uint8_t* begin_;
  uint8_t* end_;
};

size_t UdpProtocol::answer(ByteView request, const Address& client, Clock::time_point now,
                           ReplyBuffer reply) const {
  Metrics& metrics = registry_.metrics();
  const uint32_t action = request.size() < kHeaderSize ? kError : load_be<uint32_t>(&request[kActionAt]);
  // What is no request gets no error, or two servers could be set to answer each other for ever.
  if (action > kScrape || (action == kConnect && load_be<uint64_t>(request.data()) != kProtocolId)) {
    metrics.count(Refusal::malformed);
    return 0;
  }
  const auto transaction = load_be<uint32_t>(&request[kTransactionAt]);
  Writer writer(reply, action, transaction);
  if (action == kConnect) {
    metrics.count(RequestKind::udp_connect);
    return writer.numbers(connection_id(client, now)).size();
  }

  metrics.count(action == kAnnounce ? RequestKind::udp_announce : RequestKind::udp_scrape);
  const std::optional<Refusal> refusal = !is_connected(load_be<uint64_t>(request.data()), client, now)
                                             ? Refusal::bad_connection_id
                                         : action == kAnnounce ? announce(request, client, now, writer)
                                                               : scrape(request, client, now, writer);
  if (!refusal) return writer.size();
  metrics.count(*refusal);
  const size_t size = Writer(reply, kError, transaction).bytes(as_bytes(reason_of(*refusal))).size();
  return refusal == Refusal::bad_connection_id ? std::min(size, request.size()) : size;
}

// It leaves the port out, because a NAT may change that between packets.
uint64_t UdpProtocol::connection_id(const Address& client, Clock::time_point now) const {
  std::array<uint8_t, sizeof client.bytes + sizeof(int64_t)> message{};
  std::ranges::copy(client.bytes, message.begin());
  store_le<int64_t>(&message[sizeof client.bytes], now.time_since_epoch() / kIdPeriod);
  return hash_(message);
}

bool UdpProtocol::is_connected(uint64_t id, const Address& client, Clock::time_point now) const {
  return id == connection_id(client, now) || id == connection_id(client, now - kIdPeriod);
}

std::optional<Refusal> UdpProtocol::announce(ByteView request, const Address& client, Clock::time_point now,
                                             Writer& reply) const {
  if (request.size() < kAnnounceSize) return Refusal::malformed;
  const auto event = load_be<uint32_t>(&request[kEventAt]);
  const auto wanted = load_be<uint32_t>(&request[kWantedAt]);
  const bool has_no_wish = static_cast<int32_t>(wanted) < 0;
  const Announce announce{
      .info_hash = hash_at(request, kHeaderSize),
      .peer = {client, load_be<uint16_t>(&request[kPortAt])},
      .is_seed = load_be<uint64_t>(&request[kLeftAt]) == 0,
      .event = event == 1   ? Event::completed
               : event == 3 ? Event::stopped
                            : Event::none,
      .wanted = has_no_wish ? kUsualPeers : std::min(wanted, client.is_v4() ? kMostPeers : kMostPeersV6)};
  Answer answer;
  if (const auto refusal = registry_.announce(announce, now, answer)) return refusal;
  reply.numbers(answer.interval_seconds, answer.counts.leechers, answer.counts.seeds);
  reply.bytes(client.is_v4() ? answer.peers_v4 : answer.peers_v6);
  return std::nullopt;
}

std::optional<Refusal> UdpProtocol::scrape(ByteView request, const Address& client, Clock::time_point now,
                                           Writer& reply) const {
  std::vector<InfoHash> torrents(std::min((request.size() - kHeaderSize) / sizeof(InfoHash), kMostScrapes));
  if (torrents.empty()) return Refusal::malformed;
  for (size_t index = 0; index < torrents.size(); ++index) {
    torrents[index] = hash_at(request, kHeaderSize + index * sizeof(InfoHash));
  }
  std::vector<SwarmCounts> counts;
  if (const auto refusal = registry_.scrape(client, torrents, now, counts)) return refusal;
  for (const SwarmCounts& swarm : counts) reply.numbers(swarm.seeds, swarm.downloads, swarm.leechers);
  return std::nullopt;
}

}  // namespace shoal::tracker

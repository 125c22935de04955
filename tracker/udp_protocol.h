// Announce and scrape over UDP: BEP 15.
#pragma once

#include "tracker/registry.h"

namespace shoal::tracker {

// The most that crosses any IPv6 link in one packet.
inline constexpr size_t kLargestReply = 1232;
using ReplyBuffer = std::span<uint8_t, kLargestReply>;

// A sender's address can be forged. So until a connection id proves that the sender gets what is sent there,
// no reply is longer than its request, nothing is recorded, and the address's limits are not charged.
// Thread-safe.
class UdpProtocol {
 public:
  // `registry` must outlive it.
  explicit UdpProtocol(Registry& registry) : registry_(registry) {}

  // Takes any bytes. Returns the size of the reply, which is 0 if none is to be sent.
  size_t answer(ByteView request, const Address& client, Clock::time_point now, ReplyBuffer reply) const;

 private:
  class Writer;

  uint64_t connection_id(const Address& client, Clock::time_point now) const;
  bool is_connected(uint64_t id, const Address& client, Clock::time_point now) const;
  std::optional<Refusal> announce(ByteView request, const Address& client, Clock::time_point now,
                                  Writer& reply) const;
  std::optional<Refusal> scrape(ByteView request, const Address& client, Clock::time_point now,
                                Writer& reply) const;

  Registry& registry_;
  const KeyedHash hash_;
};

}  // namespace shoal::tracker

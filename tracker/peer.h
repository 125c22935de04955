// What is remembered of a peer: 8 bytes for IPv4, so that big swarms stay in the processor's cache.
#pragma once

#include "tracker/big_endian.h"
#include "tracker/messages.h"

namespace shoal::tracker {

// Seconds on a clock that goes round in nine hours, which is over twice the longest life of a silent peer.
inline constexpr uint16_t kSecondsMask = 0x7fff;

// Its address and port name it, and give the order. `kSize` is kPackedSizeV4 or kPackedSizeV6.
template <size_t kSize>
struct Peer {
  static constexpr size_t kAddressSize = kSize - 2;

  // The endpoint must be of this family.
  static Peer at(const Endpoint& endpoint) {
    Peer peer;
    std::copy(endpoint.address.bytes.end() - kAddressSize, endpoint.address.bytes.end(), peer.packed.begin());
    store_be(&peer.packed[kAddressSize], endpoint.port);
    return peer;
  }

  Address address() const { return Address::from_bytes(ByteView(packed).first(kAddressSize)); }

  // The first peer whose address begins like this one's or, with a filler of 0xff, the last.
  Peer bound(httpd::PrefixLength length, uint8_t filler) const {
    Peer peer = *this;
    std::fill(peer.packed.begin() + (kSize == kPackedSizeV4 ? length.v4 : length.v6) / 8, peer.packed.end(),
              filler);
    return peer;
  }

  bool operator<(const Peer& other) const {
    if constexpr (kSize == kPackedSizeV4) return as_number() < other.as_number();
    return packed < other.packed;
  }

  std::array<uint8_t, kSize> packed{};  // as replies carry it
  uint16_t is_seed : 1 = 0;
  uint16_t seen : 15 = 0;

 private:
  uint64_t as_number() const { return load_be<uint64_t>(reinterpret_cast<const uint8_t*>(this)) >> 16; }
};

using PeerV4 = Peer<kPackedSizeV4>;
using PeerV6 = Peer<kPackedSizeV6>;
static_assert(sizeof(PeerV4) == sizeof(uint64_t));

}  // namespace shoal::tracker

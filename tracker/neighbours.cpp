#include "tracker/neighbours.h"

namespace shoal::tracker {
namespace {

struct Ranks {
  uint32_t begin = 0;
  uint32_t end = 0;

  uint32_t size() const { return end - begin; }
};

// The ranks of `outer` that are not in `inner`, which lies within it.
struct Ring {
  Ranks inner;
  Ranks outer;

  uint32_t size() const { return outer.size() - inner.size(); }
  uint32_t operator[](uint32_t index) const {
    const uint32_t rank = outer.begin + index;
    return rank < inner.begin ? rank : rank + inner.size();
  }
};

// Grows `ranks` over all peers whose address begins like `self`'s. Often there are none, which a look at the
// next peer tells.
template <typename Peer>
Ranks widen(const PeerList<Peer>& peers, Ranks ranks, const Peer& self, httpd::PrefixLength length) {
  const Peer first = self.bound(length, 0);
  const Peer last = self.bound(length, 0xff);
  if (ranks.begin > 0 && !(peers[ranks.begin - 1] < first)) ranks.begin = peers.rank_of(first);
  if (ranks.end < peers.size() && !(last < peers[ranks.end])) {
    ranks.end = peers.count_while([&](const Peer& peer) { return !(last < peer); });
  }
  return ranks;
}

// Packs up to `most` evenly spaced peers, going round the ring once from a random start. Returns their count.
template <typename Peer>
uint32_t take(const PeerList<Peer>& peers, const Ring& ring, uint32_t most, uint32_t random, Bytes& packed) {
  // All are found before any is read, so that their cache misses overlap.
  std::array<const Peer*, kMostPeers> found;
  const std::span<const Peer*> chosen = std::span(found).first(std::min(most, ring.size()));
  if (chosen.empty()) return 0;
  // These have 32 bits after the point.
  const uint64_t length = uint64_t{ring.size()} << 32;
  const uint64_t step = length / chosen.size();
  uint64_t place = uint64_t{ring.size()} * random;
  uint32_t page = 0;
  for (const Peer*& peer : chosen) {
    peer = &peers.at(ring[static_cast<uint32_t>(place >> 32)], page);
    place += step;
    if (place >= length) place -= length;
  }
  const size_t start = packed.size();
  packed.resize(start + chosen.size() * sizeof(Peer::packed));
  uint8_t* to = &packed[start];
  for (const Peer* peer : chosen) {
    store_le(to, peer->packed);
    to += sizeof peer->packed;
  }
  return static_cast<uint32_t>(chosen.size());
}

// Returns the count taken.
template <typename Peer>
uint32_t take_nearest(const PeerList<Peer>& peers, const Endpoint& client, uint32_t wanted, uint32_t random,
                      Bytes& packed) {
  const Peer self = Peer::at(client);
  const uint32_t rank = peers.rank_of(self);
  const Ranks own{rank, peers.holds_at(rank, self) ? rank + 1 : rank};
  const Ranks site = widen(peers, own, self, kSite);
  const Ranks network = widen(peers, site, self, kNetwork);
  const Ring strangers{network, {0, peers.size()}};

  packed.reserve(wanted * sizeof(Peer::packed));
  const uint32_t for_neighbours = wanted - std::min(wanted / 4, strangers.size());
  uint32_t taken = take(peers, {own, site}, for_neighbours, random, packed);
  taken += take(peers, {site, network}, for_neighbours - taken, random, packed);
  return taken + take(peers, strangers, wanted - taken, random, packed);
}

}  // namespace

void choose_peers(const PeerLists& peers, const Announce& announce, uint32_t random, Answer& answer) {
  const auto choose = [&](const auto& own, Bytes& own_packed, const auto& other, Bytes& other_packed) {
    const uint32_t wanted = std::min(announce.wanted, kMostPeers);
    const uint32_t taken = take_nearest(own, announce.peer, wanted, random, own_packed);
    if (announce.takes_both_families)
      take(other, {{}, {0, other.size()}}, wanted - taken, random, other_packed);
  };
  announce.peer.address.is_v4() ? choose(peers.v4, answer.peers_v4, peers.v6, answer.peers_v6)
                                : choose(peers.v6, answer.peers_v6, peers.v4, answer.peers_v4);
}

}  // namespace shoal::tracker

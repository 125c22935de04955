#include "tracker/neighbours.h"

#include "tracker/big_endian.h"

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

// Grows `ranks` over all peers around it that pass `belongs`. Most rings are empty, which one look tells.
template <typename Belongs>
Ranks widen(const PeerList& peers, Ranks ranks, Belongs belongs) {
  const auto count_run = [&](uint32_t most, auto rank_at) {
    uint32_t known = 0;
    for (uint32_t probe = 1; known < most; probe = known + (most - known + 1) / 2) {
      belongs(peers[rank_at(probe)]) ? known = probe : most = probe - 1;
    }
    return known;
  };
  return {
      ranks.begin - count_run(ranks.begin, [&](uint32_t steps) { return ranks.begin - steps; }),
      ranks.end + count_run(peers.size() - ranks.end, [&](uint32_t steps) { return ranks.end - 1 + steps; })};
}

// Packs peers straight into an answer.
class Packer {
 public:
  Packer(Answer& answer, uint32_t count_v4, uint32_t count_v6) {
    answer.peers_v4.resize(count_v4 * kPackedSizeV4);
    answer.peers_v6.resize(count_v6 * kPackedSizeV6);
    next_v4_ = answer.peers_v4.data();
    next_v6_ = answer.peers_v6.data();
  }

  // Takes evenly spaced peers from a random start, going round the ring once. Places are fixed-point numbers.
  void add(const PeerList& peers, const Ring& ring, uint32_t count, uint32_t random) {
    if (count == 0) return;
    const uint64_t length = uint64_t{ring.size()} << 32;
    const uint64_t step = length / count;
    uint64_t place = uint64_t{ring.size()} * random;
    for (; count > 0; --count) {
      add(peers[ring[static_cast<uint32_t>(place >> 32)]]);
      place += step;
      if (place >= length) place -= length;
    }
  }

 private:
  void add(const Peer& peer) {
    if (peer.is_v6) {
      next_v6_ = store_be(store_be(store_be(next_v6_, peer.high), peer.low), peer.port);
    } else {
      next_v4_ = store_be(store_be(next_v4_, static_cast<uint32_t>(peer.low)), peer.port);
    }
  }

  uint8_t* next_v4_;
  uint8_t* next_v6_;
};

}  // namespace

void choose_peers(const PeerList& peers, const Announce& announce, uint32_t random, Answer& answer) {
  const Peer self = Peer::at(announce.peer);
  const auto shares = [&self](Address (*part_of)(const Address&)) {
    return [&self, part_of, own = part_of(self.address())](const Peer& peer) {
      return peer.is_v6 == self.is_v6 && part_of(peer.address()) == own;
    };
  };
  const uint32_t rank = peers.rank_of(self);
  const Ranks own{rank, rank < peers.size() && !(self < peers[rank]) ? rank + 1 : rank};
  const Ranks site = widen(peers, own, shares(site_of));
  const Ranks network = widen(peers, site, shares(network_of));
  const uint32_t first_v6 = peers.rank_of({.is_v6 = true});
  const Ranks family = self.is_v6 ? Ranks{first_v6, peers.size()} : Ranks{0, first_v6};
  const Ranks all = announce.takes_both_families ? Ranks{0, peers.size()} : family;

  const std::array<Ring, 4> rings{{{own, site}, {site, network}, {network, family}, {family, all}}};
  const uint32_t for_strangers = std::min(announce.wanted / 4, rings[2].size());
  std::array<uint32_t, 4> counts{};
  uint32_t left = announce.wanted - for_strangers;
  for (size_t ring = 0; ring < rings.size(); ++ring) {
    if (ring == 2) left += for_strangers;
    counts[ring] = std::min(left, rings[ring].size());
    left -= counts[ring];
  }

  const uint32_t of_family = counts[0] + counts[1] + counts[2];
  Packer packer(answer, self.is_v6 ? counts[3] : of_family, self.is_v6 ? of_family : counts[3]);
  for (size_t ring = 0; ring < rings.size(); ++ring) packer.add(peers, rings[ring], counts[ring], random);
}

}  // namespace shoal::tracker

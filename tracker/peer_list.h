// A swarm's peers in the order of their addresses, so that neighbours lie side by side.
#pragma once

#include <functional>
#include <tuple>
#include <utility>

#include "tracker/messages.h"

namespace shoal::tracker {

// Its address and port name it. IPv4 comes before IPv6.
struct Peer {
  static Peer at(const Endpoint& endpoint);
  Address address() const;

  bool operator<(const Peer& other) const {
    return std::tie(is_v6, high, low, port) < std::tie(other.is_v6, other.high, other.low, other.port);
  }

  uint64_t high = 0;  // the halves of the address
  uint64_t low = 0;
  uint16_t port = 0;
  bool is_v6 = false;
  bool is_seed = false;
  uint32_t seen = 0;  // in seconds
};

// A sorted array in pages, so that a change moves one page's peers however big the swarm is. A peer's rank is
// its place in the whole. For one thread at a time; any change ends all references.
class PeerList {
 public:
  uint32_t size() const { return pages_.empty() ? 0 : pages_.back().end(); }

  // The count of peers that come before `peer`.
  uint32_t rank_of(const Peer& peer) const;

  // Only what plays no part in the order may be changed.
  Peer& operator[](uint32_t rank) { return const_cast<Peer&>(std::as_const(*this)[rank]); }
  const Peer& operator[](uint32_t rank) const {
    const Page& page = pages_[page_of(rank)];
    return page.peers[rank - page.first_rank];
  }

  // `rank` is rank_of(peer), and the peer is new.
  void insert(uint32_t rank, const Peer& peer);
  void erase(uint32_t rank);
  // Asks about each peer once.
  void erase_if(const std::function<bool(const Peer&)>& is_unwanted);

 private:
  struct Page {
    uint32_t end() const { return first_rank + static_cast<uint32_t>(peers.size()); }

    uint32_t first_rank = 0;
    std::vector<Peer> peers;  // never empty
  };

  // Written without branches, because ranks are random.
  size_t page_of(uint32_t rank) const {
    size_t first = 0;
    for (size_t count = pages_.size(); count > 1; count -= count / 2) {
      first += pages_[first + count / 2].first_rank <= rank ? count / 2 : 0;
    }
    return first;
  }

  void tidy();

  std::vector<Page> pages_;
};

}  // namespace shoal::tracker

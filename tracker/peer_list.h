// A swarm's peers of one family in the order of their addresses, so that neighbours lie side by side.
#pragma once

#include <utility>

#include "tracker/peer.h"

namespace shoal::tracker {

// A sorted array in pages, so that a change moves one page's peers however big the swarm is. A peer's rank is
// its place in the whole. For one thread at a time; any change ends all references.
template <typename Peer>
class PeerList {
 public:
  uint32_t size() const { return pages_.empty() ? 0 : pages_.back().end(); }

  // The count of leading peers that pass `test`. No later one may pass it.
  template <typename Test>
  uint32_t count_while(Test test) const {
    if (pages_.empty()) return 0;
    const Page& page =
        pages_[count_leading(pages_.size() - 1, [&](size_t index) { return test(pages_[index + 1].fence); })];
    return page.first_rank +
           count_leading(page.peers.size(), [&](size_t index) { return test(page.peers[index]); });
  }

  // Where `peer` is, or would go.
  uint32_t rank_of(const Peer& peer) const {
    return count_while([&](const Peer& each) { return each < peer; });
  }
  bool holds_at(uint32_t rank, const Peer& peer) const { return rank < size() && !(peer < (*this)[rank]); }

  // Only what plays no part in the order may be changed.
  Peer& operator[](uint32_t rank) { return const_cast<Peer&>(std::as_const(*this)[rank]); }
  const Peer& operator[](uint32_t rank) const {
    uint32_t page = 0;
    return at(rank, page);
  }

  // Tries `page` first, and sets it to where the peer was, which speeds up a walk. It may start as 0.
  const Peer& at(uint32_t rank, uint32_t& page) const {
    if (rank - pages_[page].first_rank >= pages_[page].peers.size()) page = page_of(rank);
    return pages_[page].peers[rank - pages_[page].first_rank];
  }

  // `rank` is rank_of(peer), and the peer is new.
  void insert(uint32_t rank, const Peer& peer) {
    if (pages_.empty()) pages_.emplace_back();
    const auto page = pages_.begin() + page_of(rank);
    std::vector<Peer>& peers = page->peers;
    peers.insert(peers.begin() + (rank - page->first_rank), peer);
    page->fence = peers.front();
    std::for_each(page + 1, pages_.end(), [](Page& later) { ++later.first_rank; });
    if (peers.size() < kPageSize) return;

    Page upper{page->first_rank + kPageSize / 2, peers[kPageSize / 2]};
    upper.peers.reserve(kPageSize);
    upper.peers.assign(peers.begin() + kPageSize / 2, peers.end());
    peers.resize(kPageSize / 2);
    pages_.insert(page + 1, std::move(upper));
  }

  void erase(uint32_t rank) {
    const auto page = pages_.begin() + page_of(rank);
    page->peers.erase(page->peers.begin() + (rank - page->first_rank));
    std::for_each(page + 1, pages_.end(), [](Page& later) { --later.first_rank; });
    if (is_wasteful(page->peers)) tidy();
  }

  // Asks about each peer once.
  template <typename Test>
  void erase_if(Test is_unwanted) {
    size_t erased = 0;
    for (Page& page : pages_) erased += std::erase_if(page.peers, is_unwanted);
    if (erased > 0) tidy();
  }

 private:
  static constexpr uint32_t kPageSize = 1024;

  struct Page {
    uint32_t end() const { return first_rank + static_cast<uint32_t>(peers.size()); }

    uint32_t first_rank = 0;
    Peer fence;  // after all earlier pages' peers, and after none of these; it spares a search cache misses
    std::vector<Peer> peers;  // never empty
  };

  // It looks in three places at a time, so that their cache misses overlap, and has no branch to mispredict.
  template <typename Test>
  static uint32_t count_leading(size_t count, Test passes) {
    size_t known = 0;
    for (size_t quarter = count / 4; quarter > 0; quarter = count / 4) {
      const auto passes_end_of = [&](size_t quarters) {
        return size_t{passes(known + quarters * quarter - 1)};
      };
      known += quarter * (passes_end_of(1) + passes_end_of(2) + passes_end_of(3));
      count -= 3 * quarter;
    }
    for (size_t index = known, end = known + count; index < end; ++index) known += size_t{passes(index)};
    return static_cast<uint32_t>(known);
  }

  uint32_t page_of(uint32_t rank) const {
    return count_leading(pages_.size() - 1,
                         [&](size_t index) { return pages_[index + 1].first_rank <= rank; });
  }

  template <typename Item>
  static bool is_wasteful(const std::vector<Item>& items) {
    return items.size() * 3 <= items.capacity();
  }

  // Joins small pages, drops empty ones and gives spare memory back, so that memory follows the count of
  // peers.
  void tidy() {
    size_t kept = 0;
    for (Page& page : pages_) {
      if (page.peers.empty()) continue;
      Page* const last = kept == 0 ? nullptr : &pages_[kept - 1];
      if (last != nullptr && last->peers.size() + page.peers.size() <= kPageSize / 2) {
        last->peers.insert(last->peers.end(), page.peers.begin(), page.peers.end());
        continue;
      }
      page.first_rank = last == nullptr ? 0 : last->end();
      if (is_wasteful(page.peers)) page.peers.shrink_to_fit();
      std::swap(pages_[kept++], page);
    }
    pages_.resize(kept);
    if (is_wasteful(pages_)) pages_.shrink_to_fit();
  }

  std::vector<Page> pages_;
};

struct PeerLists {
  uint32_t size() const { return v4.size() + v6.size(); }

  PeerList<PeerV4> v4;
  PeerList<PeerV6> v6;
};

}  // namespace shoal::tracker

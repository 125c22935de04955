#include "tracker/peer_list.h"

#include "tracker/big_endian.h"

namespace shoal::tracker {
namespace {

constexpr size_t kPageSize = 512;

template <typename Item>
bool is_wasteful(const std::vector<Item>& items) {
  return items.size() * 3 <= items.capacity();
}

}  // namespace

Peer Peer::at(const Endpoint& endpoint) {
  const uint8_t* bytes = endpoint.address.bytes.data();
  return {load_be<uint64_t>(bytes), load_be<uint64_t>(bytes + 8), endpoint.port, !endpoint.address.is_v4()};
}

Address Peer::address() const {
  Address address;
  store_be(store_be(address.bytes.data(), high), low);
  return address;
}

uint32_t PeerList::rank_of(const Peer& peer) const {
  if (pages_.empty()) return 0;
  const auto page = std::partition_point(pages_.begin(), pages_.end() - 1,
                                         [&](const Page& each) { return each.peers.back() < peer; });
  const auto place = std::lower_bound(page->peers.begin(), page->peers.end(), peer);
  return page->first_rank + static_cast<uint32_t>(place - page->peers.begin());
}

void PeerList::insert(uint32_t rank, const Peer& peer) {
  if (pages_.empty()) pages_.emplace_back();
  const auto page = pages_.begin() + static_cast<ptrdiff_t>(page_of(rank));
  std::vector<Peer>& peers = page->peers;
  peers.insert(peers.begin() + (rank - page->first_rank), peer);
  std::for_each(page + 1, pages_.end(), [](Page& later) { ++later.first_rank; });
  if (peers.size() < kPageSize) return;

  Page upper{page->first_rank + uint32_t{kPageSize / 2}};
  upper.peers.reserve(kPageSize);
  upper.peers.assign(peers.begin() + kPageSize / 2, peers.end());
  peers.resize(kPageSize / 2);
  pages_.insert(page + 1, std::move(upper));
}

void PeerList::erase(uint32_t rank) {
  const auto page = pages_.begin() + static_cast<ptrdiff_t>(page_of(rank));
  page->peers.erase(page->peers.begin() + (rank - page->first_rank));
  std::for_each(page + 1, pages_.end(), [](Page& later) { --later.first_rank; });
  if (is_wasteful(page->peers)) tidy();
}

void PeerList::erase_if(const std::function<bool(const Peer&)>& is_unwanted) {
  size_t erased = 0;
  for (Page& page : pages_) erased += std::erase_if(page.peers, is_unwanted);
  if (erased > 0) tidy();
}

// Joins small pages, drops empty ones and gives spare memory back, so that memory follows the count of peers.
void PeerList::tidy() {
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

}  // namespace shoal::tracker

#include "tracker/peer_list.h"

#include <numeric>

#include "tests/tracker/tracker_fixture.h"

namespace shoal::testing {
namespace {

using namespace tracker;

TEMPLATE_TEST_CASE("a peer list agrees with a sorted set as it grows and shrinks", "[tracker]", PeerV4,
                   PeerV6) {
  using Peer = TestType;
  std::mt19937 random(1);
  PeerList<Peer> list;
  std::set<Peer> model;
  const auto agrees = [&] {
    uint32_t rank = 0;
    return list.size() == model.size() && std::ranges::all_of(model, [&](const Peer& peer) {
             return list.rank_of(peer) == rank && list[rank++].packed == peer.packed;
           });
  };

  for (const unsigned percent_joining : {90U, 10U, 60U, 0U, 100U}) {
    for (int step = 0; step < 12'000; ++step) {
      if (random() % 100 < percent_joining) {
        Peer peer;
        peer.packed.front() = static_cast<uint8_t>(random());
        peer.packed.back() = static_cast<uint8_t>(random());
        if (model.insert(peer).second) list.insert(list.rank_of(peer), peer);
      } else if (!model.empty()) {
        const auto rank = static_cast<uint32_t>(random() % list.size());
        model.erase(list[rank]);
        list.erase(rank);
      }
    }
    REQUIRE(agrees());
    const auto is_unwanted = [](const Peer& peer) { return peer.packed.front() / 32 % 3 == 1; };
    list.erase_if(is_unwanted);
    std::erase_if(model, is_unwanted);
    REQUIRE(agrees());
  }
}

TEST_CASE("the keyed hash is SipHash-2-4, and each one has its own key", "[tracker]") {
  Bytes message(15);
  std::iota(message.begin(), message.end(), 0);
  const KeyedHash known(0x0706050403020100, 0x0f0e0d0c0b0a0908);
  CHECK(known({}) == 0x726fdb47dd0e0e31);
  CHECK(known(message) == 0xa129ca6149be45e5);
  CHECK(KeyedHash()(message) != KeyedHash()(message));
}

}  // namespace
}  // namespace shoal::testing

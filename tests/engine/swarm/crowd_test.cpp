#include "engine/swarm/crowd.h"

#include <deque>
#include <numeric>

#include "engine/runtime/parallel.h"
#include "engine/swarm/patience.h"
#include "protocol/torrent.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

using namespace std::chrono_literals;
using Pieces = std::vector<uint32_t>;

Pieces first_pieces(uint32_t count) {
  Pieces pieces(count);
  std::iota(pieces.begin(), pieces.end(), 0);
  return pieces;
}

Pieces claim_all(Crowd& crowd, uint32_t count, Doubt doubt = {}) {
  Pieces won = crowd.claim(first_pieces(count), count, doubt, {}).pieces;
  std::ranges::sort(won);
  return won;
}

// Downloaders whose notes reach each other in order, but late and interleaved at random.
class Mesh {
 public:
  Mesh(unsigned size, uint32_t pieces, uint64_t seed)
      : random_(seed), queues_(size_t{size} * size), sent_(size) {
    for (unsigned member = 0; member < size; ++member) {
      crowds.emplace_back(pieces, [] {}).set_downloading(true);
      for (unsigned other = 0; other < size; ++other) {
        if (other != member) crowds.back().add(other, true);
      }
    }
    while (deliver_one()) {
    }
  }

  bool deliver_one() {
    std::vector<size_t> busy;
    for (size_t from = 0; from < crowds.size(); ++from) {
      const uint64_t version = crowds[from].note_version();
      for (size_t to = 0; to < crowds.size(); ++to) {
        if (to != from && sent_[from] != version) send(from, to);
        if (!queues_[from * crowds.size() + to].empty()) busy.push_back(from * crowds.size() + to);
      }
      sent_[from] = version;
    }
    if (busy.empty()) return false;
    const size_t link = busy[random_() % busy.size()];
    const size_t from = link / crowds.size();
    const size_t to = link % crowds.size();
    const PeerNote note = decode_peer_note(queues_[link].front(), UINT32_MAX);
    queues_[link].pop_front();
    if (crowds[to].hear(from, note)) send(to, from);
    return true;
  }

  std::deque<Crowd> crowds;

 private:
  void send(size_t from, size_t to) {
    queues_[from * crowds.size() + to].push_back(encode_peer_note(crowds[from].note_for(to)));
  }

  std::mt19937_64 random_;
  std::vector<std::deque<Bytes>> queues_;
  std::vector<uint64_t> sent_;
};

TEST_CASE("neighbours that claim at once never win the same piece") {
  constexpr unsigned kMembers = 6;
  Mesh mesh(kMembers, 4, GENERATE(range(uint64_t{0}, uint64_t{40})));
  std::vector<Pieces> won(kMembers);
  std::atomic<unsigned> claiming{kMembers};
  run_threads(kMembers + 1, [&](unsigned member) {
    if (member == kMembers) {
      while (claiming > 0) mesh.deliver_one();
      return;
    }
    won[member] = mesh.crowds[member].claim(first_pieces(4), 2, {}, 1h).pieces;
    --claiming;
  });
  Pieces all;
  for (const Pieces& pieces : won) all.insert(all.end(), pieces.begin(), pieces.end());
  std::ranges::sort(all);
  CHECK(all.size() >= 2);
  CHECK(std::ranges::adjacent_find(all) == all.end());
}

TEST_CASE("pieces that a peer holds or claims are left to it until it is doubted or gone") {
  Crowd crowd(4, [] {});
  crowd.add(1, true);
  crowd.set_holds(1, Pieces{0}, true);
  crowd.hear(1, {.claims = {1}, .started = true});
  CHECK(claim_all(crowd, 4) == Pieces{2, 3});
  CHECK(claim_all(crowd, 2).empty());
  CHECK(claim_all(crowd, 2, {.in_holders = true}) == Pieces{0});
  CHECK(claim_all(crowd, 2, {.in_claims = 1}) == Pieces{1});
  SECTION("it leaves") {
    crowd.remove(1);
  }
  SECTION("it stops uploading") {
    crowd.hear(1, {.claims = {1}, .started = true, .withholds = true});
  }
  CHECK(claim_all(crowd, 2) == Pieces{0, 1});
}

TEST_CASE("a peer objects on behalf of one whom the proposer cannot hear") {
  Crowd between(3, [] {});
  between.set_downloading(true);
  between.add(1, true);
  between.add(2, true);
  between.set_holds(2, Pieces{0}, true);
  between.hear(2, {.claims = {1}, .started = true});
  Crowd proposer(3, [&] {
    if (between.hear(1, decode_peer_note(encode_peer_note(proposer.note_for(0)), 3)))
      proposer.hear(0, between.note_for(1));
  });
  proposer.add(0, true);
  CHECK(proposer.claim(Pieces{0, 1}, 2, {}, {}).pieces.empty());
  CHECK(proposer.claim(Pieces{0, 2}, 2, {.in_claims = 1}, {}).pieces == Pieces{2});
  CHECK(proposer.claim(Pieces{0}, 2, {.in_claims = 1}, {}).pieces == Pieces{0});
}

TEST_CASE("of two started claims that cross, the lower rank gives way") {
  Crowd crowd(1, [] {});
  const Pieces mine = claim_all(crowd, 1);
  crowd.add(1, true);
  crowd.hear(1, {.rank = 0, .claims = {0}, .started = true});
  CHECK(!crowd.is_outbid(mine, {}));
  crowd.hear(1, {.rank = UINT64_MAX, .claims = {0}});
  CHECK(!crowd.is_outbid(mine, {}));
  crowd.hear(1, {.rank = UINT64_MAX, .claims = {0}, .started = true});
  CHECK(crowd.is_outbid(mine, {}));
}

TEST_CASE("a newcomer cannot hold a download up by claiming everything") {
  Crowd crowd(100, [] {});
  crowd.add(1, true);
  crowd.hear(1, {.claims = first_pieces(100), .started = true});
  CHECK(claim_all(crowd, 100).size() == 98);
}

TEST_CASE("whoever uploads nothing claims nothing aloud") {
  Crowd crowd(3, [] {});
  crowd.add(1, true);
  crowd.set_withholding(true);
  CHECK(claim_all(crowd, 3).size() == 3);
  CHECK(crowd.note_for(1).claims.empty());
}

TEST_CASE("patience lasts only while peers keep up with the origin") {
  constexpr uint64_t kOriginRate = 10'000'000;
  const Crowd::Outlook seeded{.held = 100};
  const auto seconds_until_doubt = [&](uint64_t peer_rate) {
    Patience patience(1e9, 0);
    patience.note_batch(10, kOriginRate, 1s, {});
    int ticks = 0;
    for (; ticks < 6000 && !patience.doubt(seeded).in_holders; ++ticks) {
      patience.note_waiting(10ms, seeded);
      patience.note_delivery(peer_rate / 100, seeded);
    }
    return ticks / 100.0;
  };
  CHECK(seconds_until_doubt(0) < 0.5);
  CHECK(seconds_until_doubt(kOriginRate / 2) < 1);
  CHECK(seconds_until_doubt(kOriginRate * 11 / 10) == 60);
}

TEST_CASE("a claim is honoured for longer where more peers share the link") {
  Patience patience(1e9, 0);
  patience.note_batch(1, kPieceSize, 100ms, {});
  patience.note_waiting(2s, {.claimed = 1});
  CHECK(patience.doubt({.claimed = 1, .fetching_peers = 1}).in_claims > 0);
  CHECK(patience.doubt({.claimed = 1, .fetching_peers = 16}).in_claims == 0);
}

}  // namespace
}  // namespace shoal::testing

#include <map>

#include "tests/tracker/tracker_fixture.h"

namespace shoal::testing {
namespace {

using namespace tracker;
using namespace std::chrono_literals;
using Peers = std::vector<std::string>;

auto count_with(const Peers& peers, std::string_view prefix) {
  return std::ranges::count_if(peers, [&](const std::string& peer) { return peer.starts_with(prefix); });
}

TEST_CASE_METHOD(TrackerFixture, "a swarm follows its peers from start to stop", "[tracker]") {
  announce("192.0.2.1:1", {.is_seed = true});
  announce("192.0.2.2:2", {.info_hash = torrent('b')});
  announce("192.0.2.3:3");
  CHECK(peers_in(answer) == Peers{"192.0.2.1:1"});
  CHECK(answer.counts == SwarmCounts{1, 1, 0});
  for (int repeat = 0; repeat < 2; ++repeat)
    announce("192.0.2.3:3", {.is_seed = true, .event = Event::completed});
  CHECK(answer.counts == SwarmCounts{2, 0, 1});

  announce("192.0.2.4:0");
  CHECK(peers_in(answer).size() == 2);
  announce("192.0.2.4:1", {.event = Event::stopped});
  CHECK(answer.counts == SwarmCounts{2, 0, 1});

  for (const char* peer : {"192.0.2.1:1", "192.0.2.3:3"}) announce(peer, {.event = Event::stopped});
  CHECK(std::vector<uint64_t>{metrics.swarms, metrics.peers, metrics.seeds} ==
        std::vector<uint64_t>{1, 1, 0});
}

TEST_CASE_METHOD(TrackerFixture, "the nearest peers come first, and the other family last", "[tracker]") {
  for (const char* peer : {"192.0.1.255:1", "192.0.2.0:1", "192.0.2.9:65535", "[2001:db8:1:1::5]:1",
                           "[2001:db8:1:ffff::1]:1", "[2001:db8:2::1]:1"}) {
    announce(peer);
  }
  announce("192.0.2.9:7");
  CHECK(peers_in(answer) == Peers{"192.0.2.9:65535", "192.0.2.0:1", "192.0.1.255:1"});
  announce("[2001:db8:1:1::9]:7");
  CHECK(peers_in(answer) == Peers{"[2001:db8:1:1::5]:1", "[2001:db8:1:ffff::1]:1", "[2001:db8:2::1]:1"});
  announce("[2001:db8:1:1::9]:7", {.wanted = 4, .takes_both_families = true});
  CHECK(count_with(peers_in(answer), "[") == 3);
  CHECK(count_with(peers_in(answer), "192") == 1);
}

TEST_CASE_METHOD(TrackerFixture, "a hall behind one address meets itself, and still some strangers",
                 "[tracker]") {
  for (int player = 1; player <= 5000; ++player) {
    announce(fmt::format("198.51.100.7:{}", player));
    announce(fmt::format("{}.0.{}.1:1", player % 2 == 0 ? 10 : 203, player % 250), {.wanted = 0});
  }
  CHECK(metrics.peers == 5250);
  announce("198.51.100.7:2500", {.wanted = 1000});
  const Peers peers = peers_in(answer);
  CHECK(std::set(peers.begin(), peers.end()).size() == kMostPeers);
  CHECK(count_with({peers.begin(), peers.begin() + 150}, "198.51.100.7:") == 150);
  CHECK(count_with(peers, "10.") == 25);
  CHECK(count_with(peers, "203.") == 25);
}

TEST_CASE_METHOD(TrackerFixture, "every stranger has the same chance, and nobody is told of itself",
                 "[tracker]") {
  for (int network = 0; network <= 20; ++network) announce(fmt::format("10.0.{}.1:1", network));
  std::map<std::string, int> mentions;
  for (int round = 0; round < 4000; ++round) {
    announce("10.0.10.1:1", {.wanted = 5});
    for (const std::string& peer : peers_in(answer)) ++mentions[peer];
  }
  CHECK(mentions.size() == 20);
  CHECK(!mentions.contains("10.0.10.1:1"));
  for (const auto& [peer, count] : mentions) CHECK(std::abs(count - 1000) < 250);
}

TEST_CASE_METHOD(TrackerFixture, "silent peers are forgotten, however long the tracker has run",
                 "[tracker]") {
  const auto interval = Settings().interval;
  for (uint64_t round = 1; round <= 30; ++round) {
    announce("192.0.2.1:1", {.info_hash = torrent('b'), .is_seed = true});
    announce("[2001:db8::1]:1");
    CHECK(std::chrono::seconds(answer.interval_seconds) <= interval);
    pass(2 * interval);
    announce("[2001:db8::1]:1");
    CHECK(metrics.peers == 2);
    pass(1s);
    CHECK(std::vector<uint64_t>{metrics.swarms, metrics.peers, metrics.seeds, metrics.expired} ==
          std::vector<uint64_t>{1, 1, 0, round});
  }
}

TEST_CASE("a full tracker still answers, and has room again once peers expire", "[tracker]") {
  TrackerFixture tracker({.most_peers = 4});
  for (const char letter : {'a', 'b', 'c'}) tracker.announce("192.0.2.1:1", {.info_hash = torrent(letter)});
  CHECK(tracker.metrics.swarms == 2);
  for (const char* peer : {"192.0.2.2:1", "192.0.2.3:1", "192.0.2.4:1"}) {
    CHECK(!tracker.announce(peer, {.info_hash = torrent('a')}));
  }
  CHECK(peers_in(tracker.answer).size() == 3);
  CHECK(tracker.metrics.peers == 4);
  CHECK(tracker.metrics.over_capacity == 2);
  tracker.pass(1h);
  tracker.announce("192.0.2.4:1");
  CHECK(tracker.metrics.peers == 1);
}

// It asks several outsiders, because one of them may share an account with the full site.
TEST_CASE("a site and a network have only so many peers", "[tracker]") {
  TrackerFixture tracker({.peers_per_address = 3});
  for (int round = 0; round < 2; ++round) {
    for (int host = 1; host <= 10; ++host) tracker.announce(fmt::format("[2001:db8::{}]:1", host));
    CHECK(tracker.metrics.peers == 3);
    for (int site = 1; site <= 30; ++site) tracker.announce(fmt::format("[2001:db8:0:{}::1]:1", site));
    CHECK(tracker.metrics.peers == 12);
    for (int network = 1; network <= 3; ++network)
      tracker.announce(fmt::format("[2001:db8:{}::1]:1", network));
    CHECK(tracker.metrics.peers > 12);
    tracker.pass(1h);
  }
}

TEST_CASE("a site that asks too often must wait, and its neighbours need not", "[tracker]") {
  TrackerFixture tracker({.requests_per_second = 2});
  const auto answered = [&](const std::string& peer) {
    int count = 0;
    for (int request = 0; request < 1000; ++request) count += tracker.announce(peer) ? 0 : 1;
    return count;
  };
  CHECK(answered("192.0.2.1:1") == 120);
  CHECK(tracker.announce("192.0.2.1:2") == Refusal::too_fast);
  CHECK(answered("192.0.2.2:1") + answered("192.0.2.3:1") >= 120);
  tracker.pass(5s);
  CHECK(answered("192.0.2.1:1") == 10);
}

TEST_CASE_METHOD(TrackerFixture, "an allow-list can be replaced, and an empty one allows nothing",
                 "[tracker]") {
  registry.allow_only({torrent('b'), torrent('a')});
  CHECK(!announce("192.0.2.1:1", {.info_hash = torrent('a')}));
  CHECK(announce("192.0.2.1:1", {.info_hash = torrent('c')}) == Refusal::not_allowed);
  registry.allow_only({});
  CHECK(announce("192.0.2.1:1", {.info_hash = torrent('a')}) == Refusal::not_allowed);
  CHECK(metrics.swarms == 1);
}

}  // namespace
}  // namespace shoal::testing

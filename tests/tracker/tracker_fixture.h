#pragma once

#include <set>

#include "tests/support/testing.h"
#include "tracker/registry.h"

namespace shoal::testing {

inline tracker::Endpoint endpoint(const std::string& text) {
  return httpd::parse_listen_address(text);
}

// Twenty of this letter.
inline InfoHash torrent(char letter) {
  InfoHash hash;
  hash.fill(static_cast<uint8_t>(letter));
  return hash;
}

// As text, in the answer's order.
inline std::vector<std::string> peers_in(const tracker::Answer& answer) {
  std::vector<std::string> peers;
  const auto unpack = [&peers](ByteView packed, size_t size) {
    for (; !packed.empty(); packed = packed.subspan(size)) {
      const tracker::Endpoint peer{tracker::Address::from_bytes(packed.first(size - 2)),
                                   tracker::load_be<uint16_t>(&packed[size - 2])};
      peers.push_back(peer.text());
    }
  };
  unpack(answer.peers_v4, tracker::kPackedSizeV4);
  unpack(answer.peers_v6, tracker::kPackedSizeV6);
  return peers;
}

// A registry whose clock the test moves.
struct TrackerFixture {
  explicit TrackerFixture(const tracker::Settings& settings = {}) : registry(settings) {}

  std::optional<tracker::Refusal> announce(const std::string& peer, tracker::Announce details = {}) {
    details.peer = endpoint(peer);
    return registry.announce(details, now, answer);
  }

  void pass(tracker::Clock::duration time) {
    now += time;
    for (size_t shard = 0; shard < tracker::Registry::kShards; ++shard) registry.expire_some(now);
  }

  tracker::Registry registry;
  tracker::Metrics& metrics = registry.metrics();
  tracker::Clock::time_point now{std::chrono::hours(1)};
  tracker::Answer answer;
};

}  // namespace shoal::testing

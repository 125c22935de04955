// What clients ask and are told, whichever protocol carries it.
#pragma once

#include <chrono>

#include "httpd/address.h"
#include "protocol/torrent.h"

namespace shoal::tracker {

using httpd::Address;
using httpd::Endpoint;
using Clock = std::chrono::steady_clock;

inline constexpr uint32_t kUsualPeers = 50;
inline constexpr uint32_t kMostPeers = 200;
inline constexpr size_t kMostScrapes = 74;

// The bytes of an address and a port, as replies pack them.
inline constexpr size_t kPackedSizeV4 = 6;
inline constexpr size_t kPackedSizeV6 = 18;

// What stands behind one IPv4 address, a NAT, has a whole /64 in IPv6.
inline constexpr httpd::PrefixLength kSite{32, 64};
inline constexpr httpd::PrefixLength kNetwork{24, 48};

enum class Event { none, completed, stopped };

struct Announce {
  InfoHash info_hash{};
  Endpoint peer;  // with port 0, it takes no connections and is not recorded
  bool is_seed = false;
  Event event = Event::none;
  uint32_t wanted = kUsualPeers;  // it gets no more than kMostPeers
  bool takes_both_families = false;
};

struct SwarmCounts {
  uint32_t seeds = 0;
  uint32_t leechers = 0;
  uint32_t downloads = 0;

  bool operator==(const SwarmCounts&) const = default;
};

// The peers are packed, nearest first.
struct Answer {
  uint32_t interval_seconds = 0;
  SwarmCounts counts;
  Bytes peers_v4;
  Bytes peers_v6;
};

enum class Refusal { malformed, not_allowed, too_fast, bad_connection_id };

// Each fits a UDP reply that is smaller than an announce.
inline std::string_view reason_of(Refusal refusal) {
  constexpr std::array<std::string_view, 4> kReasons{
      "the request is malformed", "this tracker does not serve that torrent",
      "too many requests from your address", "the connection id has expired"};
  return kReasons[static_cast<size_t>(refusal)];
}

}  // namespace shoal::tracker

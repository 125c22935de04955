#pragma once

#include <chrono>
#include <map>
#include <set>

#include "httpd/address.h"

namespace shoal::tracker {

inline constexpr std::chrono::seconds kLongestInterval{3600};

using VersionsByTitle = std::map<std::string, std::set<std::string>>;

// No number may be 0.
struct Settings {
  // Between a client's announces. A peer that has been silent for two of them is forgotten.
  std::chrono::seconds interval{600};
  // In all swarms together. There can be half as many swarms.
  uint32_t most_peers = 1 << 21;
  // For one IPv4 address or IPv6 /64, which may be a hall of thousands. A /24 or /48 gets four times as much.
  uint32_t peers_per_address = 20'000;
  uint32_t requests_per_second = 1'000;  // a minute's worth may come at once
  uint32_t reports_per_second = 50;      // likewise, of requests that bring health reports

  // Who may read the fleet's figures, besides private networks.
  std::vector<httpd::Address> viewers;
  bool anyone_may_view = false;
};

}  // namespace shoal::tracker

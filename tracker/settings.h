#pragma once

#include <chrono>
#include <cstdint>

namespace shoal::tracker {

inline constexpr std::chrono::seconds kLongestInterval{3600};

// None may be 0.
struct Settings {
  // Between a client's announces. A peer that has been silent for two of them is forgotten.
  std::chrono::seconds interval{600};
  // In all swarms together. There can be half as many swarms.
  uint32_t most_peers = 1 << 21;
  // For one IPv4 address or IPv6 /64, which may be a hall of thousands. A /24 or /48 gets four times as much.
  uint32_t peers_per_address = 20'000;
  uint32_t requests_per_second = 1'000;  // a minute's worth may come at once
};

}  // namespace shoal::tracker

// This machine's own addresses.
#pragma once

#include <string>
#include <vector>

namespace shoal {

struct InterfaceAddress {
  std::string address;  // IPv4 or IPv6, with no brackets or zone
  unsigned prefix = 0;  // of its subnet, in bits
  bool is_tunnel = false;
  bool carries_multicast = false;
};

// Of the interfaces that are up; none if the system does not tell. Thread-safe.
std::vector<InterfaceAddress> list_interface_addresses();

// Whether a UDP port can be bound on loopback or on a network, but not on both, as under Wine.
bool loopback_takes_whole_port();

}  // namespace shoal

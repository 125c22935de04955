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

}  // namespace shoal

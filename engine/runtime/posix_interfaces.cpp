#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>

#include <array>
#include <bit>
#include <memory>
#include <span>

#include "engine/runtime/interfaces.h"

namespace shoal {
namespace {

std::span<const uint8_t> bytes_of(const sockaddr* address, int family) {
  if (family == AF_INET)
    return {reinterpret_cast<const uint8_t*>(&reinterpret_cast<const sockaddr_in*>(address)->sin_addr), 4};
  return reinterpret_cast<const sockaddr_in6*>(address)->sin6_addr.s6_addr;
}

}  // namespace

std::vector<InterfaceAddress> list_interface_addresses() {
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) return {};
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(first, ::freeifaddrs);
  std::vector<InterfaceAddress> addresses;
  for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
    if (each->ifa_addr == nullptr || each->ifa_netmask == nullptr || (each->ifa_flags & IFF_UP) == 0)
      continue;
    const int family = each->ifa_addr->sa_family;
    if (family != AF_INET && family != AF_INET6) continue;
    std::array<char, INET6_ADDRSTRLEN> text{};
    ::inet_ntop(family, bytes_of(each->ifa_addr, family).data(), text.data(), text.size());
    InterfaceAddress& added = addresses.emplace_back(InterfaceAddress{
        text.data(), 0, (each->ifa_flags & IFF_POINTOPOINT) != 0, (each->ifa_flags & IFF_MULTICAST) != 0});
    for (const uint8_t byte : bytes_of(each->ifa_netmask, family))
      added.prefix += static_cast<unsigned>(std::popcount(byte));
  }
  return addresses;
}

bool loopback_takes_whole_port() {
  return false;
}

}  // namespace shoal

#include "engine/runtime/interfaces.h"
#include "httpd/native_socket.h"
#include "protocol/windows_wine.h"

#include <iphlpapi.h>

namespace shoal {

std::vector<InterfaceAddress> list_interface_addresses() {
  constexpr ULONG kOnlyAddresses = GAA_FLAG_SKIP_ANYCAST | GAA_FLAG_SKIP_MULTICAST | GAA_FLAG_SKIP_DNS_SERVER;
  std::vector<IP_ADAPTER_ADDRESSES> adapters;
  ULONG size = 16 * kKiB;
  ULONG result = ERROR_BUFFER_OVERFLOW;
  while (result == ERROR_BUFFER_OVERFLOW) {
    adapters.resize(size / sizeof(IP_ADAPTER_ADDRESSES) + 1);
    result = ::GetAdaptersAddresses(AF_UNSPEC, kOnlyAddresses, nullptr, adapters.data(), &size);
  }
  if (result != NO_ERROR) return {};

  std::vector<InterfaceAddress> addresses;
  for (const IP_ADAPTER_ADDRESSES* adapter = adapters.data(); adapter != nullptr; adapter = adapter->Next) {
    if (adapter->OperStatus != IfOperStatusUp) continue;
    const IFTYPE type = adapter->IfType;
    // WireGuard and its like call themselves virtual.
    const bool is_tunnel = type == IF_TYPE_TUNNEL || type == IF_TYPE_PPP || type == IF_TYPE_PROP_VIRTUAL;
    const bool carries_multicast =
        type != IF_TYPE_SOFTWARE_LOOPBACK && (adapter->Flags & IP_ADAPTER_NO_MULTICAST) == 0;
    for (const auto* each = adapter->FirstUnicastAddress; each != nullptr; each = each->Next) {
      httpd::NativeEndpoint native{};
      std::memcpy(&native, each->Address.lpSockaddr,
                  std::min(sizeof native, static_cast<size_t>(each->Address.iSockaddrLength)));
      addresses.push_back(
          {from_native(native).address.text(), each->OnLinkPrefixLength, is_tunnel, carries_multicast});
    }
  }
  return addresses;
}

bool loopback_takes_whole_port() {
  return windows::is_wine();
}

}  // namespace shoal

#include "engine/discovery/local_network.h"

#include <array>

#include "engine/runtime/interfaces.h"
#include "httpd/native_socket.h"

namespace shoal::discovery {
namespace {

// Linux lets one socket join a group on no more by default.
constexpr size_t kMostInterfaces = 20;
constexpr size_t kDatagramSize = 64;
constexpr uint32_t kLoopbackNet = 127;
// Bound to a group's address, a socket gets no unicast, which could come from anywhere. Windows refuses that.
#ifdef _WIN32
constexpr bool kBindsToGroups = false;
#else
constexpr bool kBindsToGroups = true;
#endif

sockaddr_in to_native(const Endpoint& endpoint) {
  sockaddr_in native{};
  native.sin_family = AF_INET;
  native.sin_port = htons(endpoint.port);
  native.sin_addr.s_addr = htonl(endpoint.address);
  return native;
}

std::optional<uint32_t> parse_address(const std::string& text) {
  in_addr parsed{};
  if (::inet_pton(AF_INET, text.c_str(), &parsed) != 1) return std::nullopt;
  return ntohl(parsed.s_addr);
}

bool bind_to(const httpd::Socket& socket, const Endpoint& endpoint) {
  const sockaddr_in native = to_native(endpoint);
  return ::bind(socket.handle(), reinterpret_cast<const sockaddr*>(&native), sizeof native) == 0;
}

}  // namespace

std::string format_address(uint32_t address) {
  return fmt::format("{}.{}.{}.{}", address >> 24, address >> 16 & 255, address >> 8 & 255, address & 255);
}

std::vector<Interface> interfaces_of(std::string_view listen_address) {
  std::string host(listen_address.substr(0, listen_address.rfind(':')));
  if (host == "[::]") host = "0.0.0.0";
  if (host == "localhost") host = "127.0.0.1";
  const std::optional<uint32_t> wanted = parse_address(host);
  if (!wanted) return {};

  std::vector<Interface> found;
  for (const InterfaceAddress& entry : list_interface_addresses()) {
    const std::optional<uint32_t> address = parse_address(entry.address);
    if (!address) continue;
    const Interface interface = {*address, static_cast<uint32_t>(~uint64_t{0} << (32 - entry.prefix))};
    // Loopback has every address of its subnet.
    const bool is_loopback = *address >> 24 == kLoopbackNet;
    if (is_loopback ? interface.is_neighbour(*wanted) : wanted == address)
      return {{*wanted, interface.netmask}};
    const bool is_lan = entry.carries_multicast && !entry.is_tunnel;
    if (wanted == uint32_t{INADDR_ANY} && is_lan && found.size() < kMostInterfaces)
      found.push_back(interface);
  }
  return found;
}

DatagramSocket::DatagramSocket() : socket_(httpd::open_socket(AF_INET, SOCK_DGRAM)) {}

std::unique_ptr<DatagramSocket> DatagramSocket::open(const Interface& interface) {
  std::unique_ptr<DatagramSocket> socket(new DatagramSocket);
  const httpd::Socket& native = socket->socket_;
  const bool is_ready =
      set_option(native, IPPROTO_IP, IP_MULTICAST_IF, to_native({interface.address}).sin_addr) &&
      set_option(native, IPPROTO_IP, IP_MULTICAST_TTL, 1) && set_option(native, IPPROTO_IP, IP_TTL, 1) &&
      bind_to(native, {interface.address});
  return is_ready ? std::move(socket) : nullptr;
}

std::unique_ptr<DatagramSocket> DatagramSocket::join(const Endpoint& group,
                                                     std::span<const Interface> interfaces) {
  std::unique_ptr<DatagramSocket> socket(new DatagramSocket);
  const httpd::Socket& native = socket->socket_;
#ifdef IP_MULTICAST_ALL
  // Or it would get the group's datagrams from every interface where any program has joined.
  if (!set_option(native, IPPROTO_IP, IP_MULTICAST_ALL, 0)) return nullptr;
#endif
  // A whole room may ask within a millisecond.
  set_option(native, SOL_SOCKET, SO_RCVBUF, static_cast<int>(kMiB));
  const Endpoint bound{kBindsToGroups ? group.address : 0, group.port};
  if (!set_option(native, SOL_SOCKET, SO_REUSEADDR, 1) || !bind_to(native, bound)) return nullptr;
  bool has_joined = false;
  for (const Interface& interface : interfaces) {
    const ip_mreq membership{to_native(group).sin_addr, to_native({interface.address}).sin_addr};
    has_joined |= set_option(native, IPPROTO_IP, IP_ADD_MEMBERSHIP, membership);
  }
  return has_joined ? std::move(socket) : nullptr;
}

void DatagramSocket::send(const Endpoint& to, ByteView bytes) const {
  const sockaddr_in native = to_native(to);
  ::sendto(socket_.handle(), as_text(bytes).data(), static_cast<uint16_t>(bytes.size()), 0,
           reinterpret_cast<const sockaddr*>(&native), sizeof native);
}

std::optional<DatagramSocket::Datagram> DatagramSocket::receive(std::chrono::milliseconds timeout) const {
  if (!becomes_ready(socket_, httpd::Direction::in, timeout)) return std::nullopt;
  Bytes bytes(kDatagramSize);
  sockaddr_in sender{};
  socklen_t sender_size = sizeof sender;
  const auto size = ::recvfrom(socket_.handle(), reinterpret_cast<char*>(bytes.data()), kDatagramSize, 0,
                               reinterpret_cast<sockaddr*>(&sender), &sender_size);
  if (size < 0) return std::nullopt;
  bytes.resize(static_cast<size_t>(size));
  return Datagram{{ntohl(sender.sin_addr.s_addr), ntohs(sender.sin_port)}, std::move(bytes)};
}

std::vector<std::string> resolve_host(const std::string& name) {
  httpd::start_sockets();
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (::getaddrinfo(name.c_str(), nullptr, &hints, &first) != 0) return {};
  const std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)> owner(first, ::freeaddrinfo);
  std::vector<std::string> hosts;
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    std::array<char, NI_MAXHOST> text{};
    if (::getnameinfo(entry->ai_addr, static_cast<socklen_t>(entry->ai_addrlen), text.data(), NI_MAXHOST,
                      nullptr, 0, NI_NUMERICHOST) == 0) {
      hosts.push_back(entry->ai_family == AF_INET6 ? fmt::format("[{}]", text.data()) : text.data());
    }
  }
  return hosts;
}

}  // namespace shoal::discovery

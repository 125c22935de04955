#include <arpa/inet.h>
#include <fmt/core.h>
#include <netdb.h>
#include <poll.h>
#include <unistd.h>

#include <array>

#include "engine/discovery/local_network.h"
#include "engine/runtime/interfaces.h"

namespace shoal::discovery {
namespace {

// Linux lets one socket join a group on no more by default.
constexpr size_t kMostInterfaces = 20;
constexpr size_t kDatagramSize = 64;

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

template <typename Value>
bool set_option(int descriptor, int level, int name, const Value& value) {
  return ::setsockopt(descriptor, level, name, &value, sizeof value) == 0;
}

bool bind_to(int descriptor, const Endpoint& endpoint) {
  const sockaddr_in native = to_native(endpoint);
  return ::bind(descriptor, reinterpret_cast<const sockaddr*>(&native), sizeof native) == 0;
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
    const bool is_loopback = *address >> 24 == IN_LOOPBACKNET;
    if (is_loopback ? interface.is_neighbour(*wanted) : wanted == address)
      return {{*wanted, interface.netmask}};
    const bool is_lan = entry.carries_multicast && !entry.is_tunnel;
    if (wanted == INADDR_ANY && is_lan && found.size() < kMostInterfaces) found.push_back(interface);
  }
  return found;
}

DatagramSocket::DatagramSocket()
    : descriptor_(::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {}

DatagramSocket::~DatagramSocket() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

std::unique_ptr<DatagramSocket> DatagramSocket::open(const Interface& interface) {
  std::unique_ptr<DatagramSocket> socket(new DatagramSocket);
  const int descriptor = socket->descriptor_;
  const bool is_ready =
      set_option(descriptor, IPPROTO_IP, IP_MULTICAST_IF, to_native({interface.address}).sin_addr) &&
      set_option(descriptor, IPPROTO_IP, IP_MULTICAST_TTL, 1) &&
      set_option(descriptor, IPPROTO_IP, IP_TTL, 1) && bind_to(descriptor, {interface.address});
  return is_ready ? std::move(socket) : nullptr;
}

std::unique_ptr<DatagramSocket> DatagramSocket::join(const Endpoint& group,
                                                     std::span<const Interface> interfaces) {
  std::unique_ptr<DatagramSocket> socket(new DatagramSocket);
  const int descriptor = socket->descriptor_;
#ifdef IP_MULTICAST_ALL
  // Or it would get the group's datagrams from every interface where any program has joined.
  if (!set_option(descriptor, IPPROTO_IP, IP_MULTICAST_ALL, 0)) return nullptr;
#endif
  // A whole room may ask within a millisecond.
  set_option(descriptor, SOL_SOCKET, SO_RCVBUF, static_cast<int>(kMiB));
  // Bound to the group's address, it gets no unicast, which could come from anywhere.
  if (!set_option(descriptor, SOL_SOCKET, SO_REUSEADDR, 1) || !bind_to(descriptor, group)) return nullptr;
  bool has_joined = false;
  for (const Interface& interface : interfaces) {
    const ip_mreq membership{to_native(group).sin_addr, to_native({interface.address}).sin_addr};
    has_joined |= set_option(descriptor, IPPROTO_IP, IP_ADD_MEMBERSHIP, membership);
  }
  return has_joined ? std::move(socket) : nullptr;
}

void DatagramSocket::send(const Endpoint& to, ByteView bytes) const {
  const sockaddr_in native = to_native(to);
  ::sendto(descriptor_, bytes.data(), bytes.size(), 0, reinterpret_cast<const sockaddr*>(&native),
           sizeof native);
}

std::optional<DatagramSocket::Datagram> DatagramSocket::receive(std::chrono::milliseconds timeout) const {
  pollfd wanted{.fd = descriptor_, .events = POLLIN};
  if (::poll(&wanted, 1, static_cast<int>(timeout.count())) != 1) return std::nullopt;
  Bytes bytes(kDatagramSize);
  sockaddr_in sender{};
  socklen_t sender_size = sizeof sender;
  const ssize_t size = ::recvfrom(descriptor_, bytes.data(), bytes.size(), 0,
                                  reinterpret_cast<sockaddr*>(&sender), &sender_size);
  if (size < 0) return std::nullopt;
  bytes.resize(static_cast<size_t>(size));
  return Datagram{{ntohl(sender.sin_addr.s_addr), ntohs(sender.sin_port)}, std::move(bytes)};
}

std::vector<std::string> resolve_host(const std::string& name) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (::getaddrinfo(name.c_str(), nullptr, &hints, &first) != 0) return {};
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, ::freeaddrinfo);
  std::vector<std::string> hosts;
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    std::array<char, NI_MAXHOST> text{};
    if (::getnameinfo(entry->ai_addr, entry->ai_addrlen, text.data(), text.size(), nullptr, 0,
                      NI_NUMERICHOST) == 0) {
      hosts.push_back(entry->ai_family == AF_INET6 ? fmt::format("[{}]", text.data()) : text.data());
    }
  }
  return hosts;
}

}  // namespace shoal::discovery

// The operating system's interfaces, IPv4 datagrams and names, as far as discovery needs them. A network
// that is down or refuses is normal here, so nothing throws for it.
#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include "httpd/socket.h"

namespace shoal::discovery {

// Addresses and ports are in the host's byte order.
struct Endpoint {
  uint32_t address = 0;
  uint16_t port = 0;
};

std::string format_address(uint32_t address);

struct Interface {
  uint32_t address = 0;
  uint32_t netmask = 0;

  bool is_neighbour(uint32_t other) const { return ((address ^ other) & netmask) == 0; }
  bool operator==(const Interface&) const = default;
};

// The interfaces that a server listening on "host:port" is reached through. For 0.0.0.0 or [::] those are
// all that are up and carry multicast; for any other IPv6 address or a name but localhost, none.
std::vector<Interface> interfaces_of(std::string_view listen_address);

// One thread at a time. It closes when destroyed.
class DatagramSocket {
 public:
  struct Datagram {
    Endpoint sender;
    Bytes bytes;
  };

  // Sends from this interface, multicast too, and never past a router. Null if it cannot.
  static std::unique_ptr<DatagramSocket> open(const Interface& interface);
  // Gets what is sent to `group` on these interfaces; on Windows also what is sent to this machine at its
  // port. Other programs may do so too. Null if it cannot.
  static std::unique_ptr<DatagramSocket> join(const Endpoint& group, std::span<const Interface> interfaces);

  // Never waits; what cannot be sent is lost.
  void send(const Endpoint& to, ByteView bytes) const;
  // Waits at most `timeout`. A long datagram is cut short or dropped.
  std::optional<Datagram> receive(std::chrono::milliseconds timeout) const;

 private:
  DatagramSocket();

  const httpd::Socket socket_;
};

// A host's addresses as URLs spell them. It blocks for as long as the system's resolver does.
std::vector<std::string> resolve_host(const std::string& name);

}  // namespace shoal::discovery

// IP addresses as plain values.
#pragma once

#include <algorithm>
#include <array>

#include "protocol/bytes.h"

namespace shoal::httpd {

// How many leading bits of an address count, in each family. Both are multiples of 8.
struct PrefixLength {
  unsigned v4 = 0;
  unsigned v6 = 0;
};

// An IPv4 address is held as ::ffff:a.b.c.d, so it is the same whichever kind of socket it came from.
struct Address {
  std::array<uint8_t, 16> bytes{};

  // From 4 or 16 bytes in network order.
  static Address from_bytes(ByteView packed) {
    Address address{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff}};
    std::memcpy(&address.bytes[address.bytes.size() - packed.size()], packed.data(), packed.size());
    return address;
  }

  bool is_v4() const {
    return load_le<uint64_t>(&bytes[0]) == 0 && load_le<uint32_t>(&bytes[8]) == 0xffff0000;
  }

  // Its 4 or 16 bytes in network order.
  ByteView packed() const { return ByteView(bytes).last(is_v4() ? 4 : 16); }

  // The address with all but its leading bits cleared.
  Address prefix(PrefixLength length) const {
    Address network = *this;
    std::fill(network.bytes.begin() + (is_v4() ? 12 + length.v4 / 8 : length.v6 / 8), network.bytes.end(), 0);
    return network;
  }

  // Like 192.0.2.1 or 2001:db8::1.
  std::string text() const;

  bool operator==(const Address&) const = default;
  bool operator<(const Address& other) const { return bytes < other.bytes; }
};

struct Endpoint {
  Address address;
  uint16_t port = 0;

  // Like 192.0.2.1:80 or [2001:db8::1]:80.
  std::string text() const;

  bool operator==(const Endpoint&) const = default;
};

// Reads "host:port" or "[IPv6]:port", and looks the host up if it is a name. Throws `usage`.
Endpoint parse_listen_address(const std::string& text);

}  // namespace shoal::httpd

// How clients and nodes recognise each other. docs/node.md has the same for network admins.
// All functions are pure.
#pragma once

#include <array>
#include <optional>

#include "protocol/bytes.h"

namespace shoal::discovery {

// The first goes through the search domain that DHCP hands out, and the second needs none.
inline constexpr std::array<std::string_view, 2> kNodeNames{"shoal-node", "shoal-node.internal"};
// For HTTP under those names, and for the multicast query.
inline constexpr uint16_t kNodePort = 7462;
inline constexpr uint32_t kMulticastGroup = 239U << 24 | 255U << 16 | 74U << 8 | 62U;

// A node answers a GET of this path with the greeting, and then one line for each of its titles.
inline constexpr std::string_view kIdentityPath = "/.well-known/shoal-node";
inline constexpr std::string_view kGreeting = "shoal-node 1\n";

// Ties an answer to its query.
using Nonce = std::array<uint8_t, 8>;

// A query is longer than its answer, so a forged sender gains nothing.
Bytes encode_query(const Nonce& nonce);
std::optional<Nonce> decode_query(ByteView datagram);

// It names only a port. The host is the answer's sender, so that no answer points clients at a third party.
Bytes encode_answer(const Nonce& nonce, uint16_t http_port);
std::optional<uint16_t> decode_answer(ByteView datagram, const Nonce& nonce);

}  // namespace shoal::discovery

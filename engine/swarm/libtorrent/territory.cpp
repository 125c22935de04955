#include "engine/swarm/libtorrent/territory.h"

#include <algorithm>
#include <libtorrent/error_code.hpp>

#include "engine/runtime/interfaces.h"
#include "protocol/parse_integer.h"

namespace shoal::swarm {
namespace {

constexpr size_t kMostBans = 10'000;

std::optional<unsigned> parse_number(std::string_view text, unsigned most) {
  const std::optional<unsigned> number = parse_integer<unsigned>(text);
  return number && *number <= most ? number : std::nullopt;
}

std::optional<lt::address> parse_address(std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  lt::error_code error;
  const lt::address address = lt::make_address(std::string(text == "localhost" ? "127.0.0.1" : text), error);
  return error ? std::nullopt : std::optional(address);
}

template <typename Address>
std::pair<lt::address, lt::address> range_of(const Address& address, unsigned prefix) {
  auto first = address.to_bytes();
  auto last = first;
  for (size_t bit = prefix; bit < 8 * first.size(); ++bit) {
    const auto mask = static_cast<uint8_t>(0x80U >> bit % 8);
    first[bit / 8] &= static_cast<uint8_t>(~mask);
    last[bit / 8] |= mask;
  }
  return {Address(first), Address(last)};
}

std::pair<lt::address, lt::address> subnet_of(const lt::address& address, unsigned prefix) {
  return address.is_v4() ? range_of(address.to_v4(), prefix) : range_of(address.to_v6(), prefix);
}

std::pair<lt::address, lt::address> parse_range(std::string_view text) {
  const size_t slash = text.find('/');
  const auto address = parse_address(text.substr(0, slash));
  const unsigned bits = address && address->is_v4() ? 32 : 128;
  const auto prefix = slash == text.npos ? bits : parse_number(text.substr(slash + 1), bits);
  if (!address || !prefix)
    fail(ErrorCode::usage, "'{}' is not a range of addresses; write it like 10.1.0.0/16",
         text.substr(0, 100));
  return subnet_of(*address, *prefix);
}

}  // namespace

Territory::Territory(const PeerOptions& options) : reach_(options.reach) {
  if (!options.listen.empty()) {
    const std::string_view text = options.listen;
    const size_t colon = std::min(text.rfind(':'), text.size());
    const auto port = parse_number(text.substr(std::min(colon + 1, text.size())), UINT16_MAX);
    host_ = parse_address(text.substr(0, colon));
    if (!port || (!host_ && colon > 0)) {
      fail(ErrorCode::usage,
           "'{}' is not an address for peers; write it like 192.168.1.20:6881, or :6881 for every interface",
           text.substr(0, 100));
    }
    port_ = static_cast<uint16_t>(*port);
  }
  for (const std::string& range : options.lan_ranges) named_ranges_.push_back(parse_range(range));
}

bool Territory::refresh() {
  std::vector<Range> subnets;
  // A loopback address sends nothing off the machine, whatever else was asked for.
  if (!is_loopback_only()) subnets = named_ranges_;
  const bool is_everywhere = !host_ || host_->is_unspecified();
  bool has_tunnel = false;
  std::vector<lt::address> addresses;
  for (const InterfaceAddress& own : list_interface_addresses()) {
    const auto address = parse_address(own.address);
    if (!address) continue;
    const Range subnet = subnet_of(*address, own.prefix);
    const bool is_named = host_ && subnet.first <= *host_ && *host_ <= subnet.second;
    // The far end of a tunnel is no neighbour, unless the user says so by listening on it.
    if (is_named || (!own.is_tunnel && is_everywhere)) subnets.push_back(subnet);
    has_tunnel = has_tunnel || own.is_tunnel;
    const bool needs_zone = address->is_v6() && address->to_v6().is_link_local();
    if (!own.is_tunnel && !needs_zone && (!host_ || host_->is_v4() == address->is_v4()))
      addresses.push_back(*address);
  }
  std::stable_partition(addresses.begin(), addresses.end(),
                        [](const lt::address& each) { return !each.is_loopback(); });
  const bool names_each = has_tunnel ? reach_ != Reach::internet : loopback_takes_whole_port();
  if (!is_everywhere || !names_each)
    addresses = host_ ? std::vector{*host_} : std::vector<lt::address>{lt::address_v4(), lt::address_v6()};
  if (subnets == subnets_ && addresses == listen_addresses_) return false;
  listen_addresses_ = std::move(addresses);
  subnets_ = std::move(subnets);
  lan_ = classify(1, 0);
  return true;
}

bool Territory::ban(const lt::address& address) {
  if (banned_.size() == kMostBans) banned_.clear();
  return banned_.insert(address).second;
}

lt::ip_filter Territory::classify(uint32_t inside, uint32_t outside) const {
  lt::ip_filter classes;
  for (const Range& all : {subnet_of(lt::address_v4(), 0), subnet_of(lt::address_v6(), 0)})
    classes.add_rule(all.first, all.second, outside);
  for (const auto& [first, last] : subnets_) classes.add_rule(first, last, inside);
  return classes;
}

lt::ip_filter Territory::filter() const {
  constexpr uint32_t kBlocked = lt::ip_filter::blocked;
  lt::ip_filter filter = classify(0, reaches_internet() ? 0 : kBlocked);
  for (const lt::address& address : banned_) filter.add_rule(address, address, kBlocked);
  return filter;
}

}  // namespace shoal::swarm

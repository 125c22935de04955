// Which addresses a session may talk to, and which of them are neighbours.
#pragma once

#include <libtorrent/ip_filter.hpp>
#include <set>

#include "engine/swarm/swarm.h"

namespace shoal::swarm {

// One thread at a time.
class Territory {
 public:
  // Throws `usage` for a malformed address or range.
  explicit Territory(const PeerOptions& options);

  // Nothing for all interfaces of both families.
  const std::optional<lt::address>& listen_host() const { return host_; }
  // Local discovery runs wherever the session listens.
  const std::vector<lt::address>& listen_addresses() const { return listen_addresses_; }
  uint16_t listen_port() const { return port_; }
  bool is_loopback_only() const { return host_ && host_->is_loopback(); }
  bool reaches_internet() const { return reach_ == Reach::internet && !is_loopback_only(); }

  // Looks at the interfaces again. Returns whether that changed anything.
  bool refresh();
  // Returns whether the address is newly banned.
  bool ban(const lt::address& address);

  bool is_neighbour(const lt::address& address) const { return lan_.access(address) != 0; }
  lt::ip_filter filter() const;
  // Gives `inside` to neighbours and `outside` to all others.
  lt::ip_filter classify(uint32_t inside, uint32_t outside) const;

 private:
  using Range = std::pair<lt::address, lt::address>;

  Reach reach_;
  std::optional<lt::address> host_;
  uint16_t port_ = 0;
  std::vector<Range> named_ranges_;
  std::vector<Range> subnets_;
  std::vector<lt::address> listen_addresses_;
  lt::ip_filter lan_;
  std::set<lt::address> banned_;
};

}  // namespace shoal::swarm

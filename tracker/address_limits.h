// Keeps any one site or network from taking the tracker's time or memory.
#pragma once

#include <atomic>

#include "tracker/keyed_hash.h"
#include "tracker/messages.h"
#include "tracker/settings.h"

namespace shoal::tracker {

// Thread-safe. It stores no addresses, only fixed tables of accounts that a secret hash picks. So its memory
// never grows; the price is that a few unrelated addresses share each account, which nobody can choose.
class AddressLimits {
 public:
  explicit AddressLimits(const Settings& settings);

  // Each returns false, and counts nothing, if the address is at its limit.
  bool count_request(const Address& address, Clock::time_point now);
  bool add_peer(const Address& address);

  void remove_peer(const Address& address);

 private:
  struct Account {
    std::atomic<uint32_t> peers{0};
    // Each request pushes this on by its share of a second.
    std::atomic<Clock::time_point> paid_until{Clock::time_point::min()};
  };
  struct Level {
    httpd::PrefixLength prefix;
    uint64_t most_peers;
    Clock::duration request_cost;
    std::vector<Account> accounts;
  };

  Account& account_of(Level& level, const Address& address) const;

  const KeyedHash hash_;
  std::array<Level, 2> levels_;
};

}  // namespace shoal::tracker

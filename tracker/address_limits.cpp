#include "tracker/address_limits.h"

namespace shoal::tracker {
namespace {

using namespace std::chrono_literals;

constexpr size_t kAccounts = 1 << 17;
constexpr uint64_t kSitesPerNetwork = 4;
constexpr auto kBurst = 60s;

Clock::duration cost_at(uint64_t requests_per_second) {
  return Clock::duration(1s) / static_cast<int64_t>(requests_per_second);
}

}  // namespace

AddressLimits::AddressLimits(const Settings& settings)
    : levels_{{{kSite, settings.peers_per_address, cost_at(settings.requests_per_second),
                std::vector<Account>(kAccounts)},
               {kNetwork, kSitesPerNetwork * settings.peers_per_address,
                cost_at(kSitesPerNetwork * settings.requests_per_second), std::vector<Account>(kAccounts)}}} {
}

AddressLimits::Account& AddressLimits::account_of(Level& level, const Address& address) const {
  return level.accounts[hash_(address.prefix(level.prefix).bytes) % kAccounts];
}

// In both of these, threads that race can pass a limit by one each, which is harmless.
bool AddressLimits::count_request(const Address& address, Clock::time_point now) {
  const std::array<Account*, 2> accounts{&account_of(levels_[0], address), &account_of(levels_[1], address)};
  std::array<Clock::time_point, 2> paid_until;
  for (size_t level = 0; level < levels_.size(); ++level) {
    paid_until[level] = std::max(accounts[level]->paid_until.load(), now) + levels_[level].request_cost;
    if (paid_until[level] > now + kBurst) return false;
  }
  for (size_t level = 0; level < levels_.size(); ++level) {
    accounts[level]->paid_until.store(paid_until[level], std::memory_order_relaxed);
  }
  return true;
}

bool AddressLimits::add_peer(const Address& address) {
  Account& site = account_of(levels_[0], address);
  Account& network = account_of(levels_[1], address);
  if (site.peers >= levels_[0].most_peers || network.peers >= levels_[1].most_peers) return false;
  ++site.peers;
  ++network.peers;
  return true;
}

void AddressLimits::remove_peer(const Address& address) {
  for (Level& level : levels_) --account_of(level, address).peers;
}

}  // namespace shoal::tracker

#include "tracker/registry.h"

#include "tracker/neighbours.h"

namespace shoal::tracker {
namespace {

uint16_t seconds_of(Clock::time_point time) {
  return std::chrono::floor<std::chrono::seconds>(time.time_since_epoch()).count() & kSecondsMask;
}

// It is negative if another thread has seen the peer after `now`.
std::chrono::seconds silence_between(int seen, int now) {
  constexpr int kHalfRound = kSecondsMask / 2;
  static_assert(kHalfRound > 4 * kLongestInterval.count());
  return std::chrono::seconds(((now - seen + kHalfRound) & kSecondsMask) - kHalfRound);
}

}  // namespace

Registry::Registry(const Settings& settings) : settings_(settings), limits_(settings) {
  metrics_.most_peers = settings.most_peers;
  std::random_device device;
  for (Shard& shard : shards_) shard.random.seed(device());
}

void Registry::allow_only(std::vector<InfoHash> torrents) {
  std::sort(torrents.begin(), torrents.end());
  torrents.erase(std::unique(torrents.begin(), torrents.end()), torrents.end());
  const std::lock_guard lock(allowed_mutex_);
  metrics_.allowed_torrents = torrents.size();
  allowed_ = std::move(torrents);
}

std::optional<Refusal> Registry::announce(const Announce& announce, Clock::time_point now, Answer& answer) {
  if (!limits_.count_request(announce.peer.address, now)) return Refusal::too_fast;
  if (!is_allowed(announce.info_hash)) return Refusal::not_allowed;
  const Key key = key_of(announce.info_hash);
  Shard& shard = shard_of(key);
  const std::lock_guard lock(shard.mutex);

  const auto entry = shard.swarms.try_emplace(key).first;
  Swarm& swarm = entry->second;
  announce.peer.address.is_v4() ? record(swarm, swarm.peers.v4, announce, now)
                                : record(swarm, swarm.peers.v6, announce, now);
  const auto random = static_cast<uint32_t>(shard.random() * 2);  // it gives 31 bits
  // Up to a tenth early, so that a crowd that started together drifts apart.
  const auto interval = static_cast<uint32_t>(settings_.interval.count());
  answer = {interval - random / 2 % (interval / 10 + 1), swarm.counts()};
  if (announce.event != Event::stopped) choose_peers(swarm.peers, announce, random, answer);
  if (swarm.peers.size() == 0) shard.swarms.erase(entry);
  return std::nullopt;
}

std::optional<Refusal> Registry::scrape(const Address& client, std::span<const InfoHash> torrents,
                                        Clock::time_point now, std::vector<SwarmCounts>& counts) {
  if (!limits_.count_request(client, now)) return Refusal::too_fast;
  counts.clear();
  for (const InfoHash& info_hash : torrents) {
    const Key key = key_of(info_hash);
    Shard& shard = shard_of(key);
    const std::lock_guard lock(shard.mutex);
    const auto entry = shard.swarms.find(key);
    counts.push_back(entry == shard.swarms.end() ? SwarmCounts() : entry->second.counts());
  }
  return std::nullopt;
}

void Registry::expire_some(Clock::time_point now) {
  const uint16_t second = seconds_of(now);
  Shard& shard = shards_[next_to_expire_++ % kShards];
  const std::lock_guard lock(shard.mutex);
  for (auto entry = shard.swarms.begin(); entry != shard.swarms.end();) {
    Swarm& swarm = entry->second;
    const auto release_if_silent = [&](const auto& peer) {
      if (silence_between(peer.seen, second) <= 2 * settings_.interval) return false;
      ++metrics_.expired;
      release(swarm, peer.address(), peer.is_seed);
      return true;
    };
    swarm.peers.v4.erase_if(release_if_silent);
    swarm.peers.v6.erase_if(release_if_silent);
    const bool is_empty = swarm.peers.size() == 0;
    if (is_empty) --metrics_.swarms;
    entry = is_empty ? shard.swarms.erase(entry) : std::next(entry);
  }
}

Registry::Key Registry::key_of(const InfoHash& info_hash) const {
  return {static_cast<uint32_t>(hash_(info_hash)), info_hash};
}

bool Registry::is_allowed(const InfoHash& info_hash) {
  const std::shared_lock lock(allowed_mutex_);
  return !allowed_ || std::binary_search(allowed_->begin(), allowed_->end(), info_hash);
}

template <typename Peer>
void Registry::record(Swarm& swarm, PeerList<Peer>& peers, const Announce& announce, Clock::time_point now) {
  const Peer named = Peer::at(announce.peer);
  const uint32_t rank = peers.rank_of(named);
  const bool is_known = peers.holds_at(rank, named);
  if (announce.event == Event::stopped) {
    if (!is_known) return;
    release(swarm, announce.peer.address, peers[rank].is_seed);
    peers.erase(rank);
    if (swarm.peers.size() == 0) --metrics_.swarms;
    return;
  }
  if (!is_known) {
    if (announce.peer.port == 0 || !make_room(swarm, announce.peer.address)) return;
    if (swarm.peers.size() == 0) ++metrics_.swarms;
    ++metrics_.peers;
    peers.insert(rank, named);
  }
  Peer& peer = peers[rank];
  peer.seen = seconds_of(now) & kSecondsMask;
  // A repeated announce is not a second download.
  if (announce.event == Event::completed && announce.is_seed && !peer.is_seed) {
    ++swarm.downloads;
    ++metrics_.downloads;
  }
  count_seed(swarm, peer.is_seed, announce.is_seed);
  peer.is_seed = announce.is_seed;
}

// On success, the address is charged for one more peer.
bool Registry::make_room(const Swarm& swarm, const Address& address) {
  const bool is_full = metrics_.peers >= settings_.most_peers ||
                       (swarm.peers.size() == 0 && 2 * metrics_.swarms >= settings_.most_peers);
  if (!is_full && limits_.add_peer(address)) return true;
  ++(is_full ? metrics_.over_capacity : metrics_.over_address_limit);
  return false;
}

void Registry::count_seed(Swarm& swarm, bool was_seed, bool is_seed) {
  if (was_seed == is_seed) return;
  is_seed ? ++swarm.seeds : --swarm.seeds;
  is_seed ? ++metrics_.seeds : --metrics_.seeds;
}

// Takes a peer that is about to be erased out of every count.
void Registry::release(Swarm& swarm, const Address& address, bool is_seed) {
  count_seed(swarm, is_seed, false);
  limits_.remove_peer(address);
  --metrics_.peers;
}

}  // namespace shoal::tracker

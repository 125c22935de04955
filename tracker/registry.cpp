#include "tracker/registry.h"

#include "tracker/neighbours.h"

namespace shoal::tracker {
namespace {

// It wraps, and only differences are used.
uint32_t seconds_of(Clock::time_point time) {
  return static_cast<uint32_t>(std::chrono::floor<std::chrono::seconds>(time.time_since_epoch()).count());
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
  record(swarm, announce, now);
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
  const uint32_t second = seconds_of(now);
  Shard& shard = shards_[next_to_expire_++ % kShards];
  const std::lock_guard lock(shard.mutex);
  for (auto entry = shard.swarms.begin(); entry != shard.swarms.end();) {
    Swarm& swarm = entry->second;
    swarm.peers.erase_if([&](const Peer& peer) {
      // Another thread may have seen it after `now`.
      if (static_cast<int32_t>(second - peer.seen) <= 2 * settings_.interval.count()) return false;
      ++metrics_.expired;
      release(swarm, peer);
      return true;
    });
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

void Registry::record(Swarm& swarm, const Announce& announce, Clock::time_point now) {
  PeerList& peers = swarm.peers;
  const Peer named = Peer::at(announce.peer);
  const uint32_t rank = peers.rank_of(named);
  const bool is_known = rank < peers.size() && !(named < peers[rank]);
  if (announce.event == Event::stopped) {
    if (!is_known) return;
    release(swarm, peers[rank]);
    peers.erase(rank);
    if (peers.size() == 0) --metrics_.swarms;
    return;
  }
  if (!is_known) {
    if (named.port == 0 || !make_room(swarm, announce.peer.address)) return;
    if (peers.size() == 0) ++metrics_.swarms;
    ++metrics_.peers;
    peers.insert(rank, named);
  }
  Peer& peer = peers[rank];
  peer.seen = seconds_of(now);
  // A repeated announce is not a second download.
  if (announce.event == Event::completed && announce.is_seed && !peer.is_seed) {
    ++swarm.downloads;
    ++metrics_.downloads;
  }
  set_seed(swarm, peer, announce.is_seed);
}

// On success, the address is charged for one more peer.
bool Registry::make_room(const Swarm& swarm, const Address& address) {
  const bool is_full = metrics_.peers >= settings_.most_peers ||
                       (swarm.peers.size() == 0 && 2 * metrics_.swarms >= settings_.most_peers);
  if (!is_full && limits_.add_peer(address)) return true;
  ++(is_full ? metrics_.over_capacity : metrics_.over_address_limit);
  return false;
}

void Registry::set_seed(Swarm& swarm, Peer& peer, bool is_seed) {
  if (std::exchange(peer.is_seed, is_seed) == is_seed) return;
  is_seed ? ++swarm.seeds : --swarm.seeds;
  is_seed ? ++metrics_.seeds : --metrics_.seeds;
}

// Takes a peer that is about to be erased out of every count.
void Registry::release(Swarm& swarm, Peer peer) {
  set_seed(swarm, peer, false);
  limits_.remove_peer(peer.address());
  --metrics_.peers;
}

}  // namespace shoal::tracker

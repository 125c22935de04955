// Who is in which swarm. It lives in memory only, and clients fill it again within one interval.
#pragma once

#include <random>
#include <shared_mutex>
#include <unordered_map>

#include "tracker/address_limits.h"
#include "tracker/metrics.h"
#include "tracker/peer_list.h"

namespace shoal::tracker {

// Thread-safe. Callers say what time it is.
class Registry {
 public:
  explicit Registry(const Settings& settings);

  // From now on, only these torrents can be announced. Until the first call, all can.
  void allow_only(std::vector<InfoHash> torrents);

  // Records the peer and fills `answer`, or refuses and changes nothing. A peer that is over a limit on
  // memory is answered without being recorded. The caller vouches that the address is really the client's.
  std::optional<Refusal> announce(const Announce& announce, Clock::time_point now, Answer& answer);

  // Fills `counts` with one entry for each torrent; an unknown one gets zeros.
  std::optional<Refusal> scrape(const Address& client, std::span<const InfoHash> torrents,
                                Clock::time_point now, std::vector<SwarmCounts>& counts);

  // Forgets the silent peers in the next of kShards parts of the table, so that no call takes long.
  void expire_some(Clock::time_point now);
  static constexpr size_t kShards = 256;

  Metrics& metrics() { return metrics_; }

 private:
  struct Swarm {
    SwarmCounts counts() const { return {seeds, peers.size() - seeds, downloads}; }

    PeerLists peers;  // never empty
    uint32_t seeds = 0;
    uint32_t downloads = 0;
  };
  struct Key {
    bool operator==(const Key&) const = default;

    uint32_t hash;
    InfoHash info_hash;
  };
  struct HashOfKey {
    size_t operator()(const Key& key) const noexcept { return key.hash; }
  };
  struct Shard {
    std::mutex mutex;
    std::unordered_map<Key, Swarm, HashOfKey> swarms;
    std::minstd_rand random;
  };

  Key key_of(const InfoHash& info_hash) const;
  Shard& shard_of(const Key& key) { return shards_[key.hash % kShards]; }
  bool is_allowed(const InfoHash& info_hash);
  template <typename Peer>
  void record(Swarm& swarm, PeerList<Peer>& peers, const Announce& announce, Clock::time_point now);
  bool make_room(const Swarm& swarm, const Address& address);
  void count_seed(Swarm& swarm, bool was_seed, bool is_seed);
  void release(Swarm& swarm, const Address& address, bool is_seed);

  const Settings settings_;
  const KeyedHash hash_;
  Metrics metrics_;
  AddressLimits limits_;
  std::shared_mutex allowed_mutex_;
  std::optional<std::vector<InfoHash>> allowed_;  // sorted
  std::vector<Shard> shards_{kShards};
  std::atomic<size_t> next_to_expire_{0};
};

}  // namespace shoal::tracker

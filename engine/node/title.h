// One title on a node: its upstreams, what is known of it, and the workers that keep it filled.
#pragma once

#include "engine/node/fill/web_filler.h"
#include "engine/node/follow/follower.h"
#include "engine/node/follow/preloader.h"
#include "engine/node/upstreams.h"

namespace shoal::caching {

// What names a title in the cache: its name, or for a bare key that key.
Hash identity_of(const TitleOptions& options);

// Thread-safe.
class Title {
 public:
  // `node` must outlive it. Throws `usage` for a malformed or missing upstream or channel.
  Title(Commons& node, const TitleOptions& options);

  const Hash identity;
  const std::string first_name;  // which a bare key changes when it meets its title
  Surroundings surroundings;

  // Works, on threads of its own, until stop() is called. Call it once.
  void run();
  void stop();

  TitleState& state() { return state_; }
  Fills& fills() { return fills_; }

  // Has the upstreams' channels read again, unless that began after `since`.
  void hurry(SteadyClock::time_point since);
  // Whether that is done, or with `skips_cut_off` done as far as upstreams were answering.
  bool has_looked(SteadyClock::time_point since, bool skips_cut_off = false) const;
  bool is_cut_off() const;
  void end_searches();
  // As Follower's, for any upstream.
  bool can_supply(const std::string& channel, SteadyClock::time_point since) const;

  void wish(const ReleaseWish& wish);
  uint64_t purge(const ReleaseWish& choice);
  TitleStatus status() const;

 private:
  struct Count {
    uint64_t generation = 0;
    SteadyClock::time_point at;
    uint64_t bytes = 0;
  };

  uint64_t cached_bytes(const KnownRelease& release, bool may_lag) const;

  const Upstreams upstreams_;
  TitleState state_;
  std::list<Follower> followers_;
  Fills fills_;
  WebFiller web_;
  Preloader preloader_;
  mutable std::mutex counting_;
  mutable std::map<Hash, Count> counts_;  // by layout
};

}  // namespace shoal::caching

#pragma once

#include "engine/node/fill/cached_source.h"
#include "engine/node/follow/title_state.h"

namespace shoal::caching {

// Lists the objects of a title's releases, and fetches those that are wanted. A release that is not pinned is
// fetched once, so that preloading and eviction never chase each other. All but run() are thread-safe.
class Preloader {
 public:
  // All must outlive it.
  Preloader(Surroundings& title, TitleState& state, Fills& fills);

  // Returns when the title stops and the state's news has rung.
  void run();

  bool has_fetched(const KnownRelease& release) const;
  // For when an admin asks again.
  void forget_fetched();

 private:
  bool is_outdated() const { return title_.is_stopping() || state_.revision() != revision_; }
  void work();
  void attempt(const std::function<void()>& step);
  void find_wished_version(const ReleasePolicy& policy, const ReleaseWish& wish);
  void fetch(const KnownRelease& release, bool is_pinned);
  void check_room(const KnownRelease& release) const;

  Surroundings& title_;
  TitleState& state_;
  Fills& fills_;
  const std::unique_ptr<Source> source_;
  uint64_t revision_ = 0;
  bool has_failed_ = false;

  mutable std::mutex mutex_;
  std::set<Hash> fetched_;  // by their layouts
};

}  // namespace shoal::caching

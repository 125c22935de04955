// The objects of one title that are on their way into the cache. There is one fill for each, however many
// ask.
#pragma once

#include <deque>
#include <unordered_map>

#include "engine/node/fill/fill.h"
#include "engine/node/surroundings.h"
#include "engine/node/wakeup.h"

namespace shoal::caching {

class Fills {
 public:
  using Table = std::unordered_map<Hash, std::shared_ptr<Fill>>;

  // `title` must outlive it. `wake_web` tells whoever fetches from URLs that there is news.
  Fills(Surroundings& title, bool has_folders, std::function<void()> wake_web);

  // These are thread-safe.

  // Returns false, and leaves the claim alone, if the object is cached. `size` is from signed data, if it is
  // known.
  bool join(const Hash& id, std::optional<uint64_t> size, const std::shared_ptr<Claim>& claim);
  // Drops the fills that no player waits for.
  void drop_background();
  // Refuses all claims, now and later, and ends the waits of the workers.
  void close();
  size_t count_active() const;
  // Whether it is verified, and about to enter the cache.
  bool is_keeping(const Hash& id) const;
  // These verify complete objects and keep them, until the title stops. Each needs a thread, so that no
  // player waits for a sync.
  void run_judge();
  void run_keeper();

  // The rest is for the workers that bring the bytes, who hold this lock.
  std::unique_lock<std::mutex> lock() const { return std::unique_lock(mutex_); }
  const Table& table() const { return table_; }
  uint64_t next_turn() { return ++turn_; }
  Wakeup& folder_news() { return folder_news_; }

  // Gives a fill that has no spool one, and lets go of `lock` meanwhile. Returns false if it has none after
  // all, and is then to be left alone for now.
  bool find_spool(std::unique_lock<std::mutex>& lock, Fill& fill, uint64_t size);
  void note_failed_write(Fill& fill, const Error& error);
  // Publishes what has arrived, and hands a complete object to the judge.
  void note_arrival(Fill& fill);
  void pass_to_web(Fill& fill);
  // Drops claims that are no longer wanted, and fills that are of no more use.
  void tidy();

 private:
  struct Complete {
    std::shared_ptr<Fill> fill;
    std::shared_ptr<Spool> spool;
    uint64_t size = 0;
    SteadyClock::time_point since = SteadyClock::now();
  };

  bool may_put_off_judging() const;
  std::vector<Complete> take_from(std::deque<Complete>& queue);
  bool judge(const Complete& complete);
  void forget(const Fill& fill);

  Surroundings& title_;
  const bool has_folders_;
  const std::function<void()> wake_web_;
  Wakeup folder_news_;
  Wakeup judge_news_;
  Wakeup keeper_news_;

  mutable std::mutex mutex_;
  Table table_;
  std::deque<Complete> complete_;
  std::deque<Complete> verified_;
  uint64_t turn_ = 0;
};

}  // namespace shoal::caching

#pragma once

#include "engine/node/titles.h"

namespace shoal::caching {

// Hashes cached objects again, those that a client complains of first, and has the damaged ones fetched anew.
class Scrubber {
 public:
  // `node` and `titles` must outlive it.
  Scrubber(Commons& node, Titles& titles, uint64_t bytes_per_second);

  // Returns soon after `stop` is set.
  void run(const std::atomic<bool>& stop);

  // These are thread-safe. A complaint is ignored if the object was just found whole, or too many are
  // waiting.
  void complain(const Hash& id, uint32_t owner);
  bool is_checking(const Hash& id) const;

 private:
  struct Complaint {
    Hash id;
    uint32_t owner = 0;
  };

  void answer_complaint(SteadyClock::time_point now);
  void scrub_next(SteadyClock::time_point now);
  bool check(const Hash& id, uint32_t owner);

  Commons& node_;
  Titles& titles_;
  const bool scrubs_;
  RateLimit scrub_pace_;
  RateLimit complaint_pace_;
  SteadyClock::time_point scrub_due_, complaint_due_;
  // Each pass starts here, which differs from run to run so that short runs still cover all objects.
  const Hash start_ = sha256(as_bytes(random_hex(8)));
  Hash position_ = start_;
  bool has_wrapped_ = false;
  Wakeup wakeup_;

  mutable std::mutex mutex_;
  std::deque<Complaint> complaints_;
  std::unordered_map<Hash, SteadyClock::time_point> cleared_until_;
};

}  // namespace shoal::caching

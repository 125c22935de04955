#pragma once

#include <atomic>
#include <mutex>

#include "engine/sources/http/pacing.h"

namespace shoal::caching {

// Shares the uplink between players, who never wait, and the background work of all titles. Thread-safe.
class Uplink {
 public:
  explicit Uplink(uint64_t bytes_per_second) : rate_(bytes_per_second) {}

  // Titles whose players are waiting for bytes.
  std::atomic<int> titles_in_demand{0};

  bool allows_background() const;
  // The most that a background request may ask for, so that the cap holds over short periods too.
  uint64_t largest_background_request() const;

  void count_background(uint64_t bytes);
  // Players' bytes use up the cap, but hold the background work back for a second at most.
  void count_urgent(uint64_t bytes);

 private:
  const uint64_t rate_;
  mutable std::mutex mutex_;
  RateLimit limit_{rate_};
  SteadyClock::time_point due_;
};

}  // namespace shoal::caching

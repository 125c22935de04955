// How fast to read and how much to ask for at once. These classes only calculate: they are told the time.
#pragma once

#include <chrono>
#include <optional>

#include "protocol/bytes.h"

namespace shoal {

using SteadyClock = std::chrono::steady_clock;

// Measures how long a caller has been waiting for someone else. A long gap between two ticks is the caller's
// own doing, or its machine's, and counts for little.
class WaitClock {
 public:
  // Returns the time so far.
  SteadyClock::duration tick(SteadyClock::time_point now);

 private:
  std::optional<SteadyClock::time_point> last_;
  SteadyClock::duration waited_{};
};

// Spaces bytes out so that they keep to a rate.
class RateLimit {
 public:
  explicit RateLimit(uint64_t bytes_per_second) : rate_(bytes_per_second) {}

  // The most to take in one step.
  size_t step_size() const;
  // Drops the credit that idle time has earned.
  void restart(SteadyClock::time_point now) { due_ = std::max(due_, now); }
  // Counts bytes, and says when they may pass.
  SteadyClock::time_point admit(size_t bytes, SteadyClock::time_point now);

 private:
  uint64_t rate_;  // 0 means no limit
  SteadyClock::time_point due_;
};

// Decides how many requests are in flight: as many as a second of the measured throughput covers, where each
// weighs its size but at most kFullWeight. So connections are added while each still gets a fair rate, which
// fills a link that limits them singly and spares a slow one, and small requests overlap their round trips.
class RequestWindow {
 public:
  static constexpr uint64_t kFullWeight = 128 * kKiB;
  static constexpr size_t kMaxRequests = 32;

  bool has_room(size_t requests, uint64_t weight) const {
    return requests < kMaxRequests && static_cast<double>(weight) < allowance_;
  }

  // Starts a new measurement. Both take running totals: of bytes received, and of the time for which the
  // client itself held them back.
  void restart(SteadyClock::time_point now, uint64_t bytes, SteadyClock::duration held);
  void update(SteadyClock::time_point now, uint64_t bytes, SteadyClock::duration held);
  // For when a server is overloaded.
  void shrink();

 private:
  static constexpr double kLeast = 2 * kFullWeight;
  static constexpr double kInitial = 4 * kFullWeight;

  double allowance_ = kInitial;
  double rate_ = kInitial;
  SteadyClock::time_point since_;
  uint64_t bytes_ = 0;
  SteadyClock::duration held_{};
};

}  // namespace shoal

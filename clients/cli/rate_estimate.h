// The rate of a count of bytes that may rise smoothly, or in large steps with long pauses between them.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <deque>

namespace shoal::cli {

// One thread at a time.
class RateEstimate {
 public:
  using Clock = std::chrono::steady_clock;

  // A count that falls starts the estimate again.
  void note(Clock::time_point now, uint64_t done) {
    if (!steps_.empty() && done < steps_.back().done) steps_.clear();
    if (steps_.empty() || done > steps_.back().done) steps_.push_back({now, done});
    while (steps_.size() > kFewestSteps + 1 && now - steps_[1].at >= kShortestWindow) steps_.pop_front();
  }

  // 0 before the first step, and once the count has stalled.
  uint64_t bytes_per_second(Clock::time_point now) const {
    if (steps_.size() < 2) return 0;
    // From one step to another, since a window that cuts a pause short counts its bytes but not its time.
    const Clock::duration window = steps_.back().at - steps_.front().at;
    const Clock::duration pause = now - steps_.back().at;
    if (pause > std::max(kShortestWindow, 2 * window)) return 0;
    Clock::duration overdue = pause;
    for (size_t i = 1; i < steps_.size(); ++i)
      overdue = std::min(overdue, pause - (steps_[i].at - steps_[i - 1].at));
    const std::chrono::duration<double> elapsed = window + std::max(overdue, Clock::duration::zero());
    const auto bytes = static_cast<double>(steps_.back().done - steps_.front().done);
    return elapsed.count() > 0 ? static_cast<uint64_t>(bytes / elapsed.count()) : 0;
  }

 private:
  static constexpr Clock::duration kShortestWindow = std::chrono::seconds(3);
  // Enough to even out requests that run side by side and end together.
  static constexpr size_t kFewestSteps = 24;

  struct Step {
    Clock::time_point at;
    uint64_t done;
  };

  std::deque<Step> steps_;
};

}  // namespace shoal::cli

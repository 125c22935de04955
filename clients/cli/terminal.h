// Standard error: log lines, and a progress bar that they do not tear.
#pragma once

#include <condition_variable>
#include <mutex>

#include "clients/cli/rate_estimate.h"
#include "engine/runtime/context.h"

namespace shoal::cli {

// Shows a context's log and progress for as long as it lives. Off a terminal, progress is a line now and
// then.
class Terminal {
 public:
  Terminal(Context& context, bool verbose);
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

 private:
  using Clock = std::chrono::steady_clock;

  void watch();
  std::string describe_progress();
  void erase_bar();

  Context& context_;
  std::mutex mutex_;
  std::condition_variable finishing_;
  bool finished_ = false;
  bool bar_shown_ = false;
  Phase sampled_phase_ = Phase::idle;
  RateEstimate rate_;
  std::thread watcher_;
};

}  // namespace shoal::cli

#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

namespace shoal::caching {

// Lets one thread sleep until there is news. Any thread may ring.
class Wakeup {
 public:
  // Ends the current or the next wait.
  void ring() {
    const std::lock_guard lock(mutex_);
    has_rung_ = true;
    bell_.notify_one();
  }

  void wait(std::chrono::steady_clock::duration longest) {
    std::unique_lock lock(mutex_);
    bell_.wait_for(lock, longest, [&] { return has_rung_; });
    has_rung_ = false;
  }

 private:
  std::mutex mutex_;
  std::condition_variable bell_;
  bool has_rung_ = false;
};

}  // namespace shoal::caching

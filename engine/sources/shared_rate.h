#pragma once

#include <mutex>

#include "engine/runtime/context.h"
#include "engine/sources/http/pacing.h"

namespace shoal {

// One cap on the bytes a second of any number of downloads. Thread-safe, and it may change while they run.
class SharedRate {
 public:
  // 0 means no cap.
  explicit SharedRate(uint64_t bytes_per_second = 0) : rate_(bytes_per_second), limit_(bytes_per_second) {}

  // Also ends the waits that the old cap caused.
  void set(uint64_t bytes_per_second);
  uint64_t get() const { return rate_; }

  // The most to pass in one step.
  size_t step_size() const { return RateLimit(rate_).step_size(); }
  // Drops the credit that idle time has earned.
  void restart();
  // Blocks until this many bytes may pass. Throws `cancelled`.
  void pass(const Context& context, size_t bytes);

 private:
  std::atomic<uint64_t> rate_;
  std::mutex mutex_;
  RateLimit limit_;
};

}  // namespace shoal

#include "engine/sources/shared_rate.h"

namespace shoal {

void SharedRate::set(uint64_t bytes_per_second) {
  const std::lock_guard lock(mutex_);
  if (rate_.exchange(bytes_per_second) == bytes_per_second) return;
  limit_ = RateLimit(bytes_per_second);
  limit_.restart(SteadyClock::now());
}

void SharedRate::restart() {
  const std::lock_guard lock(mutex_);
  limit_.restart(SteadyClock::now());
}

void SharedRate::pass(const Context& context, size_t bytes) {
  constexpr std::chrono::milliseconds kTick{10};
  std::unique_lock lock(mutex_);
  const uint64_t rate = rate_;
  const auto due = limit_.admit(bytes, SteadyClock::now());
  lock.unlock();
  while (SteadyClock::now() < due && rate_ == rate) {
    context.check_cancelled();
    std::this_thread::sleep_until(std::min(due, SteadyClock::now() + kTick));
  }
}

}  // namespace shoal

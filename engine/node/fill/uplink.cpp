#include "engine/node/fill/uplink.h"

#include <algorithm>

namespace shoal::caching {

bool Uplink::allows_background() const {
  const std::lock_guard lock(mutex_);
  return titles_in_demand == 0 && SteadyClock::now() >= due_;
}

uint64_t Uplink::largest_background_request() const {
  return rate_ == 0 ? ~uint64_t{0} : std::max(rate_ / 8, 16 * kKiB);
}

void Uplink::count_background(uint64_t bytes) {
  const std::lock_guard lock(mutex_);
  due_ = limit_.admit(bytes, SteadyClock::now());
}

void Uplink::count_urgent(uint64_t bytes) {
  const auto now = SteadyClock::now();
  const std::lock_guard lock(mutex_);
  if (due_ < now + std::chrono::seconds(1)) due_ = limit_.admit(std::min(bytes, rate_), now);
}

}  // namespace shoal::caching

#include "engine/sources/http/pacing.h"

#include <algorithm>

namespace shoal {
namespace {

using namespace std::chrono_literals;
using Seconds = std::chrono::duration<double>;

constexpr uint64_t kLargestStep = 256 * kKiB;
// Time lost to a round trip or a busy processor is made up for, up to this much.
constexpr auto kLargestCredit = 250ms;
constexpr auto kSamplePeriod = 100ms;
constexpr SteadyClock::duration kLongestTick = 20ms;

}  // namespace

SteadyClock::duration WaitClock::tick(SteadyClock::time_point now) {
  waited_ += std::min(now - last_.value_or(now), kLongestTick);
  last_ = now;
  return waited_;
}

size_t RateLimit::step_size() const {
  return rate_ == 0 ? kLargestStep : std::clamp(rate_ / 20, kKiB, kLargestStep);
}

SteadyClock::time_point RateLimit::admit(size_t bytes, SteadyClock::time_point now) {
  if (rate_ == 0) return now;
  const Seconds cost(static_cast<double>(bytes) / static_cast<double>(rate_));
  due_ = std::max(due_, now - kLargestCredit) + std::chrono::duration_cast<SteadyClock::duration>(cost);
  return due_;
}

void RequestWindow::restart(SteadyClock::time_point now, uint64_t bytes, SteadyClock::duration held) {
  since_ = now;
  bytes_ = bytes;
  held_ = held;
}

void RequestWindow::update(SteadyClock::time_point now, uint64_t bytes, SteadyClock::duration held) {
  const SteadyClock::duration elapsed = now - since_;
  if (elapsed < kSamplePeriod) return;
  rate_ += (static_cast<double>(bytes - bytes_) / Seconds(elapsed).count() - rate_) / 4;
  // When the workers or the cap set the pace, more connections would only cost memory and cache.
  const bool link_is_the_limit = (held - held_) * 10 < elapsed;
  const double ceiling = link_is_the_limit ? 2 * allowance_ : std::max(kInitial, 0.9 * allowance_);
  allowance_ = std::clamp(std::min(rate_, ceiling), kLeast, double{kMaxRequests * kFullWeight});
  restart(now, bytes, held);
}

void RequestWindow::shrink() {
  allowance_ = std::max(kLeast, allowance_ / 2);
}

}  // namespace shoal

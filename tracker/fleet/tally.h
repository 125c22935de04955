// Counts of reports, in all and over the last while.
#pragma once

#include <numeric>

#include "protocol/health.h"
#include "tracker/messages.h"

namespace shoal::tracker {

inline constexpr size_t kEvents = kHealthEventNames.size();
// By the number of an ErrorCode.
inline constexpr std::array<std::string_view, 10> kErrorNames{
    "none", "bug", "usage", "untrusted", "unavailable", "disk", "damaged", "busy", "no_release", "waiting"};
static_assert(kErrorNames.size() == static_cast<size_t>(ErrorCode::waiting) + 1);

struct Tally {
  std::array<std::array<uint64_t, kErrorNames.size()>, kEvents> counts{};
  BytesBySource bytes{};

  static Tally of(const HealthReport& report) {
    Tally tally{.bytes = report.bytes};
    tally.counts[static_cast<size_t>(report.event)][report.error ? static_cast<size_t>(*report.error) : 0] =
        1;
    return tally;
  }

  uint64_t reports(size_t event) const { return std::reduce(counts[event].begin(), counts[event].end()); }
  uint64_t failures(size_t event) const { return reports(event) - counts[event][0]; }

  Tally& operator+=(const Tally& other) {
    for (size_t event = 0; event < kEvents; ++event) {
      for (size_t error = 0; error < kErrorNames.size(); ++error)
        counts[event][error] += other.counts[event][error];
    }
    for (size_t source = 0; source < bytes.size(); ++source) bytes[source] += other.bytes[source];
    return *this;
  }
};

enum class Span : size_t { five_minutes, hour, day };
inline constexpr std::array<std::chrono::seconds, 3> kSpans{std::chrono::minutes(5), std::chrono::hours(1),
                                                            std::chrono::hours(24)};

// A sum since the start, and over each span to within a thirtieth of it. One thread at a time.
template <typename Value>
class Counter {
 public:
  void add(const Value& value, Clock::time_point now) {
    total_ += value;
    for (size_t span = 0; span < kSpans.size(); ++span) {
      const int64_t step = step_at(span, now);
      Bucket& bucket = buckets_[span][static_cast<size_t>(step) % kSteps];
      if (bucket.step != step) bucket = {step, {}};
      bucket.sum += value;
    }
  }

  const Value& total() const { return total_; }

  Value recent(Span span, Clock::time_point now) const {
    const int64_t step = step_at(static_cast<size_t>(span), now);
    Value sum{};
    for (const Bucket& bucket : buckets_[static_cast<size_t>(span)]) {
      if (step - bucket.step < int64_t{kSteps}) sum += bucket.sum;
    }
    return sum;
  }

 private:
  static constexpr size_t kSteps = 30;

  struct Bucket {
    int64_t step = 0;
    Value sum{};
  };

  static int64_t step_at(size_t span, Clock::time_point now) {
    return now.time_since_epoch() / (kSpans[span] / int{kSteps});
  }

  Value total_{};
  std::array<std::array<Bucket, kSteps>, kSpans.size()> buckets_{};
};

}  // namespace shoal::tracker

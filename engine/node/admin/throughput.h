// A node's recent throughput, so that a dashboard has a chart from the moment that it opens.
#pragma once

#include <chrono>
#include <mutex>

#include "engine/node/node_status.h"

namespace shoal::admin {

// Bytes a second, for each of the last seconds; the newest last.
struct Rates {
  std::vector<uint64_t> uplink;
  std::vector<uint64_t> lan;
};

// Thread-safe.
class Throughput {
 public:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::seconds kInterval{1};

  // Takes the node's totals, once an interval.
  void sample(const Traffic& totals) {
    const std::lock_guard lock(mutex_);
    const Clock::time_point now = Clock::now();
    const double seconds = std::chrono::duration<double>(now - sampled_at_).count();
    const auto add = [&](std::vector<uint64_t>& rates, uint64_t bytes) {
      if (rates.size() == kSamples) rates.erase(rates.begin());
      rates.push_back(static_cast<uint64_t>(static_cast<double>(bytes) / seconds));
    };
    add(rates_.uplink, totals.uplink_bytes - totals_.uplink_bytes);
    add(rates_.lan, totals.lan_bytes - totals_.lan_bytes);
    totals_ = totals;
    sampled_at_ = now;
  }

  // Never empty.
  Rates rates() const {
    const std::lock_guard lock(mutex_);
    return rates_;
  }

 private:
  static constexpr size_t kSamples = 301;  // five minutes, with both ends

  mutable std::mutex mutex_;
  Rates rates_{{0}, {0}};
  Traffic totals_;
  Clock::time_point sampled_at_ = Clock::now();
};

}  // namespace shoal::admin

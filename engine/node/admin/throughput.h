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
    const Reading now{Clock::now(), totals};
    const Reading then = readings_.front();
    const double seconds = std::chrono::duration<double>(now.at - then.at).count();
    const auto add = [&](std::vector<uint64_t>& rates, uint64_t bytes) {
      if (rates.size() == kSamples) rates.erase(rates.begin());
      rates.push_back(static_cast<uint64_t>(static_cast<double>(bytes) / seconds));
    };
    add(rates_.uplink, totals.uplink_bytes - then.totals.uplink_bytes);
    add(rates_.lan, totals.lan_bytes - then.totals.lan_bytes);
    if (readings_.size() == kIntervalsAveraged) readings_.erase(readings_.begin());
    readings_.push_back(now);
  }

  // Never empty.
  Rates rates() const {
    const std::lock_guard lock(mutex_);
    return rates_;
  }

 private:
  static constexpr size_t kSamples = 301;  // five minutes, with both ends
  // Socket buffers fill in bursts, which say nothing about the network.
  static constexpr size_t kIntervalsAveraged = 4;

  struct Reading {
    Clock::time_point at;
    Traffic totals;
  };

  mutable std::mutex mutex_;
  Rates rates_{{0}, {0}};
  std::vector<Reading> readings_{{Clock::now()}};
};

}  // namespace shoal::admin

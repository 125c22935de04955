// Delivers health reports from a thread of its own, so that no caller waits for a tracker.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "engine/sources/open_source.h"
#include "protocol/health.h"

namespace shoal {

class HttpTransport;

// Thread-safe. A report is sent once: sent again after a lost reply, it would count twice.
class Outbox {
 public:
  static constexpr size_t kCapacity = 64;

  // The destructor waits for the queue to empty, but no longer than `last_wait`.
  Outbox(const Context& context, std::string url, NetworkOptions network,
         std::chrono::milliseconds last_wait);
  ~Outbox();

  // Drops what does not fit.
  void add(std::span<const HealthReport> reports);

 private:
  using Clock = std::chrono::steady_clock;

  void run();
  std::vector<HealthReport> wait_for_batch();
  void post(HttpTransport& transport, std::span<const HealthReport> batch);
  bool is_out_of_time() const;

  Context context_;
  const std::string url_;
  const NetworkOptions network_;
  const std::chrono::milliseconds last_wait_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<HealthReport> queue_;
  std::optional<Clock::time_point> closes_at_;
  std::jthread thread_;  // the last, so that it ends before the rest is destroyed
};

}  // namespace shoal

// Delivers health reports from a thread of its own, so that no caller waits for a tracker.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "engine/runtime/thread.h"
#include "engine/sources/open_source.h"
#include "protocol/health.h"

namespace shoal {

// Thread-safe. A report is sent once: sent again after a lost reply, it would count twice.
class Outbox {
 public:
  static constexpr size_t kCapacity = 64;
  static constexpr std::chrono::milliseconds kLastWait{300};

  // Sends nothing yet. Of `network`, only the transport and the certificates are used. `threads`, and what
  // the log sink uses, must outlive it; `context` need not. Throws `usage` unless `tracker` is a tracker's
  // URL.
  Outbox(const Context& context, const std::string& tracker, NetworkOptions network,
         ThreadSource& threads = native_threads(), std::chrono::milliseconds last_wait = kLastWait);
  // Waits at most `last_wait` for what is still queued.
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
  std::unique_ptr<Thread> thread_;  // the last, so that it ends before the rest is destroyed
};

}  // namespace shoal

// An engine's health reports: one outbox for all of its games.
#pragma once

#include <mutex>

#include "engine/health/reporter.h"
#include "engine/runtime/thread.h"

namespace shoal::library {

// Thread-safe. It is off at first. Whatever ends an outbox waits a moment for its last reports.
class Reporting {
 public:
  // `fs` and `threads` must outlive it.
  Reporting(FileSystem& fs, ThreadSource& threads, NetworkOptions network,
            std::function<void(LogLevel, const std::string&)> log);

  // An empty tracker turns it off. Throws `usage` for malformed options, and then changes nothing.
  void set(HealthOptions options);
  // Leaves no thread or connection, once the reporters are gone.
  void suspend();
  void resume();

  // It does nothing while reports are off or suspended.
  HealthReporter reporter(const Path& folder, const std::string& title) const;

 private:
  std::shared_ptr<Outbox> open(const std::string& tracker) const;

  Context context_;
  ThreadSource& threads_;
  const NetworkOptions network_;

  mutable std::mutex mutex_;
  HealthOptions options_;
  std::shared_ptr<Outbox> outbox_;
  bool is_suspended_ = false;
};

}  // namespace shoal::library

// Tells a studio's tracker how operations on an install went. docs/fleet-health.md lists all that is sent.
#pragma once

#include "engine/play/play.h"

namespace shoal {

class Outbox;

struct HealthOptions {
  std::string tracker;   // its URL; while it is empty, nothing is sent and no thread runs
  std::string platform;  // such as "win64"
  std::string network;   // such as "wifi"
};

// Thread-safe. Its calls only queue a report, and throw nothing of their own. One that cannot be delivered is
// lost.
class HealthReporter {
 public:
  // With an Outbox of its own, so the destructor waits up to a second for what is still queued. `title` names
  // the game while the folder does not, and may be empty. `context.fs` must outlive the object; `context`
  // need not. Throws `usage` for malformed options.
  HealthReporter(const Context& context, const Path& folder, const HealthOptions& options,
                 const NetworkOptions& network, std::string title = {});
  // The same with a shared one, which may be null, in place of `options.tracker`. It is cheap to make.
  HealthReporter(FileSystem& fs, const Path& folder, const HealthOptions& options,
                 std::shared_ptr<Outbox> outbox, std::string title = {});
  ~HealthReporter();

  // Runs a call of engine/sync/client.h that was given `options`, and reports and passes on its result or
  // what it throws. Dry runs, cancels and the host's own mistakes say nothing about a release, and are left
  // out.
  SyncReport watch(const SyncOptions& options, const std::function<SyncReport()>& sync);
  // For any other call that could not fetch, such as check() or Play::resolve().
  void fetch_failed(const Error& error);

  void verified(const VerifyReport& report);

  // After Play::confirm().
  void loaded(const std::string& version);
  // With Play::report_failure(), for the version that ran before it. `path` may be empty.
  void load_failed(const std::string& version, std::string_view path);
  // With Play::opening(), and what Play::report_failure() returns. Reports a fallback, if it was one.
  void reloaded(const Reload& reload);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;  // null while reports are off
};

}  // namespace shoal

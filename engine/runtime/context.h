// What a host lends to an operation, and how it watches and stops it.
#pragma once

#include <algorithm>
#include <atomic>
#include <functional>
#include <memory>
#include <thread>

#include "protocol/error.h"
#include "protocol/text.h"
#include "store/file_system.h"

namespace shoal {

struct HeldKeys;

enum class LogLevel { step, warning };

enum class Phase { idle, checking, packing, patching, copying, downloading, committing };

// Written by the operation and read by the host, from any thread. `done` and `total` count bytes.
struct Progress {
  std::atomic<Phase> phase{Phase::idle};
  std::atomic<uint64_t> done{0};
  std::atomic<uint64_t> total{0};

  void begin(Phase next, uint64_t bytes) {
    done = 0;
    total = bytes;
    phase = next;
  }
};

// That this process may run on, or 0 if that is unknown. It reads no file.
unsigned usable_cores();

// The host owns it, sets it up before an operation, and keeps it alive until the operation returns.
struct Context {
  explicit Context(FileSystem& file_system) : fs(file_system) {}

  FileSystem& fs;
  // Capped, because each thread holds buffers and the disk is the limit long before.
  unsigned threads = std::clamp(usable_cores(), 1U, 12U);
  // For its buffers, in bytes. The host that lowers it keeps `threads` at one for every 8 MiB.
  uint64_t memory = ~uint64_t{0};
  // Gets single printable lines, from any thread, so it must be thread-safe. May be empty.
  std::function<void(LogLevel, const std::string&)> log_sink;
  // Opens sealed releases that no channel has unlocked. May be null.
  std::shared_ptr<const HeldKeys> held_keys;
  Progress progress;
  // Set from any thread or a signal handler; the operation then throws `cancelled` promptly.
  std::atomic<bool> cancel_requested{false};
  // While it is set, check_cancelled() blocks, except in a commit.
  // Whoever clears it, as a cancel must, calls notify_all() on it.
  std::atomic<bool> paused{false};

  // How many patch segments may be decoded at once, which may be none.
  unsigned patch_workers() const {
    // One takes up to 60 MiB beside its download, and two at once outrun most disks.
    return static_cast<unsigned>(std::min<uint64_t>(memory / (96 * kMiB), 2));
  }

  void check_cancelled() const {
    if (paused && progress.phase != Phase::committing) paused.wait(true);
    if (cancel_requested) fail(ErrorCode::cancelled, "cancelled; run the same command again to continue");
  }

  template <typename... Args>
  void log(LogLevel level, fmt::format_string<Args...> format, Args&&... args) const {
    if (log_sink) log_sink(level, printable(fmt::format(format, std::forward<Args>(args)...)));
  }
};

}  // namespace shoal

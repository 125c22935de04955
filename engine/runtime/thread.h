// Every thread of the engine starts here, so that a host can supply them.
#pragma once

#include <functional>
#include <memory>

namespace shoal {

// A running thread. Destroying it waits for its end.
class Thread {
 public:
  virtual ~Thread() = default;
};

// Thread-safe.
class ThreadSource {
 public:
  virtual ~ThreadSource() = default;

  // Runs `work`, which must not throw, on a new thread. Threads that this one starts in turn come from the
  // same source, which must outlive them all. Throws if there is none to be had.
  std::unique_ptr<Thread> start(std::function<void()> work);

 private:
  virtual std::unique_ptr<Thread> launch(std::function<void()> work) = 0;
};

// The standard library's threads. The object lives as long as the process.
ThreadSource& native_threads();

// Starts a thread from the source that the calling thread came from, or else a native one.
std::unique_ptr<Thread> start_thread(std::function<void()> work);

// From now on a write to a closed socket only fails on the calling thread, whatever the process does about
// SIGPIPE. Threads that it starts inherit that.
void keep_sigpipe_away();

}  // namespace shoal

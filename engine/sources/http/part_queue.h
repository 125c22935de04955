#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "engine/sources/buffers.h"
#include "engine/sources/http/mirrors.h"

namespace shoal {

// A complete part on its way to a worker and back.
struct PartJob {
  size_t index = 0;
  size_t size = 0;
  Buffer buffer;
  Visit from;
  std::optional<Error> refusal;
};

// Carries parts from the thread that downloads to the workers, and their verdicts back. Thread-safe.
class PartQueue {
 public:
  // Holds a few megabytes, which stay in the processor's cache, or else one part for each worker.
  PartQueue(unsigned workers, uint64_t max_room)
      : workers_(workers), room_(std::min(std::min(workers + 6, 18U) * kMiB, max_room)) {}

  // Takes the job unless there is no room within `patience`. Once closed, takes and drops it.
  bool try_push(PartJob& job, std::chrono::milliseconds patience);
  // The jobs that were finished since the last call.
  std::vector<PartJob> take_finished();

  // Waits for a job. Gives nothing once closed.
  std::optional<PartJob> pop();
  // Returns whether the downloading thread should hear of it soon.
  bool finish(PartJob job);

  void close();
  bool is_closed() const { return closed_; }

 private:
  const unsigned workers_;
  const uint64_t room_;
  std::mutex mutex_;
  std::condition_variable has_job_, has_room_;
  std::deque<PartJob> waiting_;
  std::vector<PartJob> finished_;
  size_t unfinished_ = 0;
  uint64_t unfinished_bytes_ = 0;
  std::atomic<bool> closed_{false};
};

}  // namespace shoal

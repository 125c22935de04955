#include "engine/runtime/parallel.h"

#include <mutex>

#include "engine/runtime/thread.h"

namespace shoal {

void run_threads(unsigned count, const std::function<void(unsigned)>& work) {
  std::mutex mutex;
  std::exception_ptr first_failure;
  const auto guarded = [&](unsigned worker) {
    try {
      work(worker);
    } catch (...) {
      const std::lock_guard lock(mutex);
      if (!first_failure) first_failure = std::current_exception();
    }
  };
  // Workers may wait for each other, so none begins unless all could be started.
  std::mutex starting;
  bool all_started = false;
  const auto when_started = [&](unsigned worker) {
    if (const std::lock_guard lock(starting); !all_started) return;
    guarded(worker);
  };
  {
    std::vector<std::unique_ptr<Thread>> threads;
    threads.reserve(count);
    {
      const std::lock_guard lock(starting);
      for (unsigned worker = 1; worker < count; ++worker)
        threads.push_back(start_thread([&when_started, worker] { when_started(worker); }));
      all_started = true;
    }
    guarded(0);
  }
  if (first_failure) std::rethrow_exception(first_failure);
}

void run_until_stopped(std::atomic<bool>& stop, std::span<const std::function<void()>> jobs) {
  run_threads(static_cast<unsigned>(jobs.size()), [&](unsigned worker) {
    try {
      catch_error(ErrorCode::cancelled, jobs[worker]);
    } catch (...) {
      stop = true;
      throw;
    }
  });
}

void parallel_for(const Context& context, size_t count, const std::function<void(size_t, unsigned)>& task,
                  unsigned max_workers) {
  std::atomic<size_t> next{0};
  run_threads(static_cast<unsigned>(std::min<size_t>({context.threads, max_workers, count})),
              [&](unsigned worker) {
                try {
                  for (size_t index = next++; index < count; index = next++) {
                    context.check_cancelled();
                    task(index, worker);
                  }
                } catch (...) {
                  next = count;
                  throw;
                }
              });
}

}  // namespace shoal

// How the engine runs work on several threads.
#pragma once

#include <functional>

#include "engine/runtime/context.h"

namespace shoal {

// Runs work(0) on the calling thread and work(1) to work(count - 1) on threads of their own, and waits for
// all. Then rethrows the first exception, if any; it is for `work` to make the others return.
void run_threads(unsigned count, const std::function<void(unsigned worker)>& work);

// Runs the jobs of a server as above. They run until `stop` is set, and the first to fail sets it: half a
// server would still look healthy. A job may end by throwing `cancelled`.
void run_until_stopped(std::atomic<bool>& stop, std::span<const std::function<void()>> jobs);

// Calls task(index, worker) for each index below `count`, starting them in ascending order, on up to
// context.threads threads; `worker` is below that number and tells which thread's scratch memory to use.
// After an exception or a cancel no more tasks start, and it is rethrown once the running ones end.
void parallel_for(const Context& context, size_t count,
                  const std::function<void(size_t index, unsigned worker)>& task, unsigned max_workers = ~0U);

}  // namespace shoal

#include "engine/library/budget.h"

#include <algorithm>

#include "protocol/bytes.h"
#include "protocol/error.h"

namespace shoal::library {
namespace {

constexpr unsigned kMostExpressJobs = 4;
constexpr unsigned kMostExpressWorkers = 4;
constexpr unsigned kFewestThreadsForJob = 2;
constexpr uint64_t kMemoryForWorker = 8 * kMiB;
// The express jobs together get one part in this many.
constexpr unsigned kParts = 4;

void fit(Allowance& allowance, uint64_t memory) {
  allowance.memory = memory;
  allowance.workers = static_cast<unsigned>(std::min<uint64_t>(allowance.workers, memory / kMemoryForWorker));
}

}  // namespace

Budget divide(const Limits& limits, unsigned workers) {
  if (limits.threads != 0 && limits.threads < 2 * kFewestThreadsForJob)
    fail(ErrorCode::usage, "a cap of {} threads is too low; allow at least {}", limits.threads,
         2 * kFewestThreadsForJob);
  if (limits.memory != 0 && limits.memory < kParts * kMemoryForWorker)
    fail(ErrorCode::usage, "a cap of {} bytes of memory is too low; allow at least {}", limits.memory,
         kParts * kMemoryForWorker);

  Budget budget{{workers}, {std::min(workers, kMostExpressWorkers)}, kMostExpressJobs};
  if (limits.threads != 0) {
    const unsigned express = std::max(kFewestThreadsForJob, limits.threads / kParts);
    budget.express_jobs = std::min(budget.express_jobs, express / kFewestThreadsForJob);
    budget.express.workers = std::min(budget.express.workers, express / budget.express_jobs - 1);
    budget.queue.workers = std::min(workers, limits.threads - express - 1);
  }
  if (limits.memory != 0) {
    const uint64_t express = limits.memory / kParts;
    budget.express_jobs =
        static_cast<unsigned>(std::min<uint64_t>(budget.express_jobs, express / kMemoryForWorker));
    fit(budget.express, express / budget.express_jobs);
    fit(budget.queue, limits.memory - express);
  }
  return budget;
}

}  // namespace shoal::library

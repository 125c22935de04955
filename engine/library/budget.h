// How a host's caps are divided among the jobs that may run at once.
#pragma once

#include <cstdint>

namespace shoal::library {

// But for the last, 0 means no cap.
struct Limits {
  unsigned threads = 0;
  uint64_t memory = 0;
  uint64_t download_rate = 0;
  uint64_t upload_rate = 0;
  uint64_t metered_size = 0;  // that a job may download on a metered link without consent
};

// For one job's context. The job runs on one more thread than it has workers.
struct Allowance {
  unsigned workers = 1;
  uint64_t memory = ~uint64_t{0};

  bool operator==(const Allowance&) const = default;
};

// One job of the queue runs beside `express_jobs` others, so that those never wait for room.
struct Budget {
  Allowance queue;
  Allowance express;
  unsigned express_jobs = 1;
};

// `workers` is the most that a job can use well. Pure. Throws `usage` for a cap that is too low to work
// under.
Budget divide(const Limits& limits, unsigned workers);

}  // namespace shoal::library

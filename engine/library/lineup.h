// Which jobs should run now. It only calculates.
#pragma once

#include <deque>
#include <vector>

#include "engine/library/job.h"

namespace shoal::library {

// The unfinished jobs of each lane, in order.
struct Lanes {
  std::deque<JobPtr> queue, play, inquiry;

  std::deque<JobPtr>& of(Lane lane) {
    return lane == Lane::queue ? queue : lane == Lane::play ? play : inquiry;
  }
  std::vector<JobPtr> all() const;
};

struct Turn {
  JobPtr job;
  bool has_folder = false;
  bool is_halted = false;  // it keeps its threads, and stands still
};

// A running job that is not among them has to stop.
std::vector<Turn> line_up(const Lanes& lanes, std::span<const JobPtr> running, unsigned express_jobs);

}  // namespace shoal::library

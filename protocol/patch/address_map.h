// Where each address of an old executable went in the new one.
#pragma once

#include "protocol/bytes.h"

namespace shoal::patch {

// Addresses from `start` up to the next step's move by `shift`, modulo 2^32.
struct MapStep {
  uint32_t start;
  uint32_t shift;
};

// Immutable, so any thread may read it.
class AddressMap {
 public:
  // `steps` ascend. Addresses below the first do not move.
  explicit AddressMap(std::span<const MapStep> steps = {});

  std::span<const MapStep> steps() const { return std::span(steps_).subspan(1); }

  uint32_t translate(uint32_t address) const {
    const size_t bucket = std::min<size_t>(address >> bucket_bits_, first_step_.size() - 2);
    size_t step = first_step_[bucket];
    for (size_t count = first_step_[bucket + 1] - step + 1; count > 1; count -= count / 2)
      step += steps_[step + count / 2].start <= address ? count / 2 : 0;
    return address + steps_[step].shift;
  }

 private:
  std::vector<MapStep> steps_;
  std::vector<uint32_t> first_step_;  // for each bucket of addresses, the step in force at its start
  unsigned bucket_bits_ = 0;
};

// Evidence that `address` moved by `shift`. The weight is the bits saved if the map agrees.
struct Vote {
  uint32_t address;
  uint32_t shift;
  uint32_t weight;
};

// Sorts the votes, adds up equal ones, and keeps the `limit` heaviest.
void tally(std::vector<Vote>& votes, size_t limit);

// The map of at most `max_steps` steps that saves most, counting the cost of its own steps.
AddressMap elect_map(std::vector<Vote> votes, size_t max_steps);

}  // namespace shoal::patch

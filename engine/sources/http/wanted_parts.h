#pragma once

#include <set>

#include "engine/sources/buffers.h"
#include "engine/sources/http/mirrors.h"

namespace shoal {

// The parts of one download: which still wait for a request, and how they group into ranges.
// One thread at a time uses it.
class WantedParts {
 public:
  struct State {
    Buffer buffer;
    uint64_t filled = 0;
    Attempts attempts;
  };
  // Indexes of parts of one object, by ascending offset.
  using Run = std::vector<size_t>;
  using Filter = std::function<bool(const State&)>;

  // `parts` must outlive it. At first, all wait.
  explicit WantedParts(std::span<const Part> parts);

  State& operator[](size_t index) { return states_[index]; }
  // In the caller's order of preference.
  const std::set<size_t>& waiting() const { return waiting_; }

  // The waiting parts that touch `index` and pass `filter`, or the first of them if they are worth splitting.
  // Only a single part is ever longer than `max_size`.
  Run run_around(size_t index, const Filter& filter, uint64_t max_size) const;
  // All waiting parts of the object that holds `index` that pass `filter`.
  Run rest_of_object(size_t index, const Filter& filter) const;

  void take(size_t index);
  void put_back(size_t index);

 private:
  bool in_same_object(size_t rank, size_t other_rank) const;

  const std::span<const Part> parts_;
  std::vector<State> states_;
  std::vector<size_t> by_place_;  // indexes, sorted by object and offset
  std::vector<size_t> rank_;      // each part's position in by_place_
  std::set<size_t> waiting_;
  uint64_t waiting_bytes_ = 0;
};

}  // namespace shoal

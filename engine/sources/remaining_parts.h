#pragma once

#include "engine/sources/source.h"

namespace shoal {

// What is left of one read_parts() call, which several sources serve in turn. One thread at a time.
class RemainingParts {
 public:
  // `parts` must outlive it.
  explicit RemainingParts(std::span<const Part> parts);

  bool empty() const { return indexes_.empty(); }
  size_t size() const { return indexes_.size(); }
  const Part& first() const { return parts_[indexes_.front()]; }

  // Takes out what `source` supplies, even if it then throws. What it lacks stays, or with `must_supply`
  // makes it throw. `accept` gets the original indexes.
  void read_from(Source& source, const Source::AcceptPart& accept, PartOptions options, bool must_supply);

  void report_unusable(const PartOptions& options) const;

 private:
  std::span<const Part> parts_;
  std::vector<size_t> indexes_;
};

}  // namespace shoal

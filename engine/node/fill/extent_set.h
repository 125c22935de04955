#pragma once

#include <map>

#include "protocol/bytes.h"

namespace shoal::caching {

// Some of an object's bytes. One thread at a time.
class ExtentSet {
 public:
  void add(Extent extent);
  void remove(Extent extent);

  uint64_t size() const;
  // The first offset from `offset` on that is not in the set.
  uint64_t end_of_run(uint64_t offset) const;
  // The first run of `within` that is not in the set. It is empty if there is none.
  Extent first_gap(Extent within) const;

 private:
  std::map<uint64_t, uint64_t> ends_;  // by their starts; no two runs touch
};

}  // namespace shoal::caching

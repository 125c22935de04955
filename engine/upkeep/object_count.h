#pragma once

#include <cstdint>

namespace shoal {

struct ObjectCount {
  uint64_t objects = 0;
  uint64_t bytes = 0;

  void add(uint64_t size) {
    ++objects;
    bytes += size;
  }
};

}  // namespace shoal

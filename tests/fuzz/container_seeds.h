// What the fuzzers of the container parsers share.
#pragma once

#include <cstring>

#include "tests/protocol/container/sample_containers.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace shoal::testing {

// Starts again from a real file now and then, so the fuzzer needs no stored corpus.
inline size_t mutate(std::span<const std::string> seeds, uint8_t* data, size_t size, size_t max_size,
                     unsigned seed) {
  if (seed % 64 < seeds.size()) {
    size = std::min(seeds[seed % 64].size(), max_size);
    std::memcpy(data, seeds[seed % 64].data(), size);
  }
  return LLVMFuzzerMutate(data, size, max_size);
}

}  // namespace shoal::testing

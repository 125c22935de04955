#pragma once

#include <random>

#include "protocol/bytes.h"

namespace shoal::testing {

// Incompressible bytes that depend only on the arguments.
inline Bytes random_bytes(size_t size, uint64_t seed) {
  std::mt19937_64 random(seed);
  Bytes bytes((size + 7) / 8 * 8);
  for (size_t at = 0; at < size; at += 8) store_le<uint64_t>(&bytes[at], random());
  bytes.resize(size);
  return bytes;
}

}  // namespace shoal::testing

// Tests 64 positions at once, in plain C++ that compilers turn into vector code.
#pragma once

#include <array>

#include "protocol/bytes.h"

namespace shoal::patch {

inline constexpr size_t kMaskBits = 64;

// Bit i of the result is test(i).
template <typename Test>
uint64_t mask_of(Test test) {
  std::array<uint8_t, kMaskBits> flags;
  for (size_t i = 0; i < kMaskBits; ++i) flags[i] = static_cast<uint8_t>(test(i));
  constexpr uint64_t kGatherLowBits = 0x0102040810204080;
  uint64_t mask = 0;
  for (size_t i = 0; i < kMaskBits; i += 8)
    mask |= (load_le<uint64_t>(&flags[i]) * kGatherLowBits >> 56U) << i;
  return mask;
}

// The lowest `count` bits; all of them if `count` is 64 or more.
constexpr uint64_t low_bits(size_t count) {
  return count >= kMaskBits ? UINT64_MAX : (uint64_t{1} << count) - 1;
}

// Clears the lowest set bit of `mask` and returns its position.
inline size_t pop_lowest(uint64_t& mask) {
  const auto position = static_cast<size_t>(std::countr_zero(mask));
  mask &= mask - 1;
  return position;
}

}  // namespace shoal::patch

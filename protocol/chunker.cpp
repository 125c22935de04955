#include "protocol/chunker.h"

#include <algorithm>
#include <array>

namespace shoal {
namespace {

constexpr size_t kWindow = 64;  // a byte leaves the 64-bit gear hash after this many shifts

// SplitMix64 from seed 0.
constexpr std::array<uint64_t, 256> kGear = [] {
  std::array<uint64_t, 256> table{};
  uint64_t state = 0;
  for (uint64_t& value : table) {
    value = state += 0x9e3779b97f4a7c15;
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
    value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
    value ^= value >> 31;
  }
  return table;
}();

// Rolls `hash` over [at, end) and stops after the first byte that leaves its top `bits` zero.
bool roll_to_cut(const uint8_t* bytes, size_t& at, size_t end, unsigned bits, uint64_t& hash) {
  const uint64_t threshold = uint64_t{1} << (64 - bits);
  uint64_t rolling = hash;
  size_t next = at;
  // Two bytes a step halve the chain of dependent additions.
#pragma GCC unroll 4
  for (; next + 2 <= end; next += 2) {
    const uint64_t first = kGear[bytes[next]];
    const uint64_t both = 2 * first + kGear[bytes[next + 1]];
    const uint64_t after_both = 4 * rolling + both;
    if (2 * rolling + first < threshold || after_both < threshold) [[unlikely]]
      break;
    rolling = after_both;
  }
  bool found = false;
  while (next < end && !found) {
    rolling = 2 * rolling + kGear[bytes[next++]];
    found = rolling < threshold;
  }
  hash = rolling;
  at = next;
  return found;
}

}  // namespace

size_t first_cut(ByteView bytes, const CutRule& rule) {
  if (bytes.size() <= rule.min_size) return bytes.size();
  const size_t end = std::min(bytes.size(), rule.max_size);
  uint64_t hash = 0;
  size_t at = rule.min_size - kWindow;
  for (; at < rule.min_size; ++at) hash = 2 * hash + kGear[bytes[at]];
  if (!roll_to_cut(bytes.data(), at, std::min(end, rule.normal_size), rule.mask_bits + 2, hash)) {
    roll_to_cut(bytes.data(), at, end, rule.mask_bits, hash);
  }
  return at;
}

}  // namespace shoal

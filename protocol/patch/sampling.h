// Content picks the positions to sample, so two copies of some bytes agree on them wherever they lie.
#pragma once

#include <algorithm>
#include <array>

#include "protocol/bytes.h"

namespace shoal::patch {

// The most bytes from a position on that its hashes depend on.
inline constexpr size_t kKeyReach = 48;

// Picks one position in `stride` on average. A sparser rate picks a subset of what a denser one does.
class SampleRate {
 public:
  SampleRate() = default;  // picks nothing
  explicit SampleRate(uint64_t stride) : threshold_(UINT64_MAX / stride) {}

  // The added one keeps runs of zeros from being picked.
  bool picks(const uint8_t* bytes) const {
    return (load_le<uint64_t>(bytes) + 1) * 0x9e3779b97f4a7c15 < threshold_;
  }

  // Calls visit(position) for the picks among `count` positions.
  template <typename Visit>
  void for_each_pick(const uint8_t* bytes, size_t count, Visit visit) const {
    std::array<uint8_t, 256> picked;
    const SampleRate rate = *this;
    for (size_t start = 0; start < count; start += picked.size()) {
      // Picking without a branch is several times faster, since nothing predicts the picks.
      const size_t size = std::min(picked.size(), count - start);
      size_t found = 0;
      for (size_t i = 0; i < size; ++i) {
        picked[found] = static_cast<uint8_t>(i);
        found += rate.picks(bytes + start + i) ? 1U : 0U;
      }
      for (size_t i = 0; i < found; ++i) visit(start + picked[i]);
    }
  }

 private:
  uint64_t threshold_ = 0;
};

// A hash of 8 to kKeyReach bytes.
inline uint64_t key_of(const uint8_t* bytes, size_t size) {
  uint64_t key = size;
  const auto mix = [&](size_t at) {
    key = (key ^ load_le<uint64_t>(bytes + at)) * 0xd6e8feb86659fd93;
    key ^= key >> 32U;
  };
  for (size_t at = 0; at + 8 < size; at += 8) mix(at);
  mix(size - 8);
  return key;
}

}  // namespace shoal::patch

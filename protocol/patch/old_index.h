// A hash table from samples of the old release's bytes to their offsets.
#pragma once

#include <array>

#include "protocol/patch/sampling.h"
#include "protocol/patch/tuning.h"

namespace shoal::patch {

// Its memory is bounded: a larger release is sampled more sparsely. Any thread may read it.
class OldIndex {
 public:
  struct Sample {
    uint64_t key;
    uint64_t offset;
  };

  // Samples `likely` densely and `unlikely` sparsely.
  OldIndex(const Stream& bytes, std::span<const Extent> likely, std::span<const Extent> unlikely,
           const Tuning& tuning, const ParallelFor& parallel_for);

  // Appends the samples of `count` positions, after which kKeyReach more bytes must be readable.
  void sample(const uint8_t* bytes, size_t count, uint64_t offset, std::vector<Sample>& samples) const {
    sample(bytes, count, offset, likely_rates_, samples);
  }

  void prefetch(uint64_t key) const {
#if defined(__GNUC__)
    __builtin_prefetch(&buckets_[bucket_of(key)]);
#endif
  }

  // Calls visit(old offset) for a few places that probably have this key.
  template <typename Visit>
  void find(uint64_t key, Visit visit) const {
    const auto& bucket = buckets_[bucket_of(key)].slots;
    for (size_t i = 0; i < kWays && bucket[i] != 0; ++i)
      if (((bucket[i] ^ key) & kCheckMask) == 0) visit((bucket[i] >> kCheckBits) - 1);
  }

 private:
  static constexpr size_t kWays = 4;
  static constexpr unsigned kCheckBits = 20;
  static constexpr uint64_t kCheckMask = (1U << kCheckBits) - 1;

  // A short key finds small matches, and a long one the right place in data that repeats itself.
  struct Rates {
    SampleRate any_key, short_keys, long_keys;
  };

  // Newest first, and within one cache line. A slot holds the offset plus one above the key's low bits.
  struct alignas(kWays * sizeof(uint64_t)) Bucket {
    std::array<uint64_t, kWays> slots;
  };

  size_t bucket_of(uint64_t key) const {
    return (key >> 32U) * buckets_.size() >> 32U;
  }
  void sample(const uint8_t* bytes, size_t count, uint64_t offset, Rates rates,
              std::vector<Sample>& samples) const;
  void add(const Stream& bytes, std::span<const Extent> extents, Rates rates,
           const ParallelFor& parallel_for);
  void insert(std::span<const Sample> samples);

  Rates likely_rates_{};
  size_t short_key_size_ = 0;
  std::vector<Bucket> buckets_;
};

}  // namespace shoal::patch

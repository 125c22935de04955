#include "protocol/patch/old_index.h"

#include <algorithm>
#include <array>

namespace shoal::patch {

OldIndex::OldIndex(const Stream& bytes, std::span<const Extent> likely, std::span<const Extent> unlikely,
                   const Tuning& tuning, const ParallelFor& parallel_for) {
  constexpr size_t kMinShortKey = 14;
  constexpr size_t kMaxShortKey = 32;
  // Short keys get three quarters of the samples, long ones a fifth, and the unlikely bytes the rest.
  const uint64_t likely_size = total_size(likely);
  const uint64_t unlikely_size = total_size(unlikely);
  const uint64_t short_stride =
      std::max<uint64_t>(tuning.min_stride, likely_size * 4 / 3 / tuning.max_samples + 1);
  const uint64_t long_stride = 4 * short_stride;
  const uint64_t unlikely_stride = std::max(long_stride, unlikely_size * 64 / tuning.max_samples + 1);
  likely_rates_ = {SampleRate(short_stride), SampleRate(short_stride), SampleRate(long_stride)};
  short_key_size_ = std::clamp<size_t>(short_stride, kMinShortKey, kMaxShortKey);
  const uint64_t samples =
      likely_size / short_stride + likely_size / long_stride + unlikely_size / unlikely_stride;
  buckets_.resize(samples / kWays + 1024);
  add(bytes, unlikely, {SampleRate(unlikely_stride), SampleRate(), SampleRate(unlikely_stride)},
      parallel_for);
  add(bytes, likely, likely_rates_, parallel_for);
}

void OldIndex::sample(const uint8_t* bytes, size_t count, uint64_t offset, Rates rates,
                      std::vector<Sample>& samples) const {
  rates.any_key.for_each_pick(bytes, count, [&](size_t at) {
    if (rates.long_keys.picks(bytes + at)) samples.push_back({key_of(bytes + at, kKeyReach), offset + at});
    if (rates.short_keys.picks(bytes + at))
      samples.push_back({key_of(bytes + at, short_key_size_), offset + at});
  });
}

// Workers hash a batch of blocks, and one thread inserts the samples in order, so the table is the same
// for any number of workers.
void OldIndex::add(const Stream& bytes, std::span<const Extent> extents, Rates rates,
                   const ParallelFor& parallel_for) {
  constexpr size_t kBlockSize = 128 * kKiB;
  constexpr size_t kBatchSize = 32;
  std::vector<Extent> batch;
  std::vector<Bytes> blocks(kBatchSize);
  std::vector<std::vector<Sample>> samples(kBatchSize);
  const auto flush = [&] {
    parallel_for(batch.size(), [&](size_t i, unsigned) {
      blocks[i].resize(batch[i].size);
      bytes.read(batch[i].offset, blocks[i]);
      samples[i].clear();
      sample(blocks[i].data(), batch[i].size - kKeyReach, batch[i].offset, rates, samples[i]);
    });
    for (size_t i = 0; i < batch.size(); ++i) insert(samples[i]);
    batch.clear();
  };
  for (const Extent& extent : extents) {
    for (uint64_t at = extent.offset; at + kKeyReach < extent.end(); at += kBlockSize) {
      batch.push_back({at, std::min<uint64_t>(kBlockSize + kKeyReach, extent.end() - at)});
      if (batch.size() == kBatchSize) flush();
    }
  }
  if (!batch.empty()) flush();
}

void OldIndex::insert(std::span<const Sample> samples) {
  constexpr size_t kLookAhead = 24;
  for (size_t i = 0; i < samples.size(); ++i) {
    if (i + kLookAhead < samples.size()) prefetch(samples[i + kLookAhead].key);
    const auto [key, offset] = samples[i];
    auto& slots = buckets_[bucket_of(key)].slots;
    // A repeated key replaces its newest slot, so that common keys do not push out rare ones.
    if (((slots[0] ^ key) & kCheckMask) != 0) slots = {0, slots[0], slots[1], slots[2]};
    slots[0] = (offset + 1) << kCheckBits | (key & kCheckMask);
  }
}

}  // namespace shoal::patch

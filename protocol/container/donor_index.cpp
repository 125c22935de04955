#include "protocol/container/donor_index.h"

#include <algorithm>
#include <map>

#include "protocol/patch/sampling.h"

namespace shoal::container {
namespace {

constexpr uint64_t kLeastStride = 128;
constexpr uint64_t kUsualSamples = 2 * kMiB;
constexpr size_t kKeySize = 24;
// A key that more donors hold says little about any of them.
constexpr size_t kMostHolders = 8;
// Inflating this many bytes takes about as long as downloading one.
constexpr uint64_t kInflatedPerSavedByte = 256;

uint64_t stride_for(std::span<const Donor> donors) {
  uint64_t total = 0;
  for (const Donor& donor : donors) total += donor.plain_size;
  return std::max(kLeastStride, total / kUsualSamples);
}

void make_distinct(DonorIndex::Keys& keys) {
  std::sort(keys.begin(), keys.end());
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
}

// The places in `keys` of those that `others` has too. It walks the shorter list, since many small streams
// may each meet a large donor.
std::vector<size_t> places_of_shared(const DonorIndex::Keys& keys, const DonorIndex::Keys& others) {
  std::vector<size_t> places;
  for (const uint64_t key : keys.size() < others.size() ? keys : others) {
    const auto found = std::ranges::lower_bound(keys, key);
    if (found != keys.end() && *found == key && std::ranges::binary_search(others, key))
      places.push_back(static_cast<size_t>(found - keys.begin()));
  }
  return places;
}

}  // namespace

DonorIndex::DonorIndex(std::vector<Donor> donors)
    : donors_(std::move(donors)), stride_(stride_for(donors_)), keys_(donors_.size()) {}

DonorIndex::Keys DonorIndex::sample(const patch::Stream& bytes, Extent extent) const {
  constexpr uint64_t kBlockSize = 64 * kKiB;
  // A sparser rate picks a subset, so a new stream that dwarfs the old ones still finds them.
  const uint64_t stride = std::max(stride_, extent.size / kUsualSamples);
  Keys keys;
  Keys picked;
  Bytes block;
  for (uint64_t at = 0; at + kKeySize < extent.size; at += kBlockSize) {
    block.resize(std::min(kBlockSize + kKeySize, extent.size - at));
    bytes.read(extent.offset + at, block);
    picked.clear();
    patch::SampleRate(stride).for_each_pick(block.data(), block.size() - kKeySize, [&](size_t position) {
      picked.push_back(patch::key_of(&block[position], kKeySize));
    });
    make_distinct(picked);
    picked.resize(std::min<uint64_t>(picked.size(), 2 * (at + block.size()) / stride + 4 - keys.size()));
    keys.insert(keys.end(), picked.begin(), picked.end());
  }
  make_distinct(keys);
  keys.shrink_to_fit();
  return keys;
}

void DonorIndex::finish() {
  for (uint32_t donor = 0; donor < keys_.size(); ++donor) {
    if (!keys_[donor]) continue;
    for (const uint64_t key : *keys_[donor]) holders_.push_back({key, donor});
  }
  std::sort(holders_.begin(), holders_.end(), [](const Holder& a, const Holder& b) {
    return a.key != b.key ? a.key < b.key : a.donor < b.donor;
  });
}

std::vector<uint32_t> DonorIndex::rank_holders(const Keys& keys) const {
  std::map<uint32_t, double> votes;
  for (const uint64_t key : keys) {
    const auto first = std::partition_point(holders_.begin(), holders_.end(),
                                            [&](const Holder& holder) { return holder.key < key; });
    const auto end =
        std::partition_point(first, holders_.end(), [&](const Holder& holder) { return holder.key == key; });
    const auto count = static_cast<size_t>(end - first);
    for (const Holder& holder : std::span(first, end).first(std::min(count, kMostHolders)))
      votes[holder.donor] += count > kMostHolders ? 1.0 / static_cast<double>(count) : 1.0;
  }
  std::vector<uint32_t> ranked;
  ranked.reserve(votes.size());
  for (const auto& [donor, count] : votes) ranked.push_back(donor);
  std::stable_sort(ranked.begin(), ranked.end(), [&](uint32_t a, uint32_t b) { return votes[a] > votes[b]; });
  return ranked;
}

DonorIndex::Choice DonorIndex::choose(const Keys& keys, uint64_t plain_size,
                                      std::optional<uint32_t> namesake) const {
  std::vector<uint32_t> ranked = rank_holders(keys);
  if (namesake && !keys_[*namesake]) namesake.reset();
  if (namesake) ranked.insert(ranked.begin(), *namesake);

  Choice choice;
  std::vector<bool> covered(keys.size());
  uint64_t budget = 4 * plain_size + 16 * kMiB;
  for (const uint32_t donor : ranked) {
    const uint64_t size = donors_[donor].plain_size;
    if (size > budget) continue;
    std::vector<size_t> gained = places_of_shared(keys, *keys_[donor]);
    std::erase_if(gained, [&](size_t at) { return covered[at]; });
    const bool is_namesake = donor == namesake && choice.donors.empty();
    if (!is_namesake && gained.size() * stride_ * kInflatedPerSavedByte < size) continue;
    for (const size_t at : gained) covered[at] = true;
    choice.donors.push_back(donor);
    budget -= size;
  }
  // A stream with few keys may miss them all by chance.
  constexpr size_t kShare = 16;
  const auto shared = static_cast<size_t>(std::count(covered.begin(), covered.end(), true));
  choice.is_alike = (shared > 0 && shared * kShare >= keys.size()) || (namesake && keys.size() < kShare);
  return choice;
}

}  // namespace shoal::container

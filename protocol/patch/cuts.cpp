#include "protocol/patch/cuts.h"

#include <deque>

#include "protocol/error.h"
#include "protocol/limits.h"
#include "protocol/patch/sampling.h"

namespace shoal::patch {
namespace {

// This leaves room for the header of a segment that has no matches and does not compress.
constexpr uint64_t kLargestOutput = std::min(kMaxSegmentOutput, limits::kObjectSize - kKiB);
constexpr int64_t kSampleStride = 1024;

std::vector<uint64_t> sample_chunk(const Stream& new_bytes, Extent chunk) {
  std::vector<uint64_t> keys;
  if (chunk.size <= kKeyReach) return keys;
  Bytes bytes(chunk.size);
  new_bytes.read(chunk.offset, bytes);
  const size_t limit = 2 * chunk.size / kSampleStride + 1;
  SampleRate(kSampleStride).for_each_pick(bytes.data(), bytes.size() - kKeyReach, [&](size_t at) {
    if (keys.size() < limit) keys.push_back(key_of(&bytes[at], kKeyReach));
  });
  return keys;
}

// A segment cannot refer to another, so a cut between two copies of some new bytes sends them twice.
// Adds about how many bytes that is to the cost of a cut before each chunk.
void charge_for_repeats(const Job& job, std::span<const uint64_t> starts, std::span<int64_t> costs) {
  struct Seen {
    uint64_t key;
    size_t chunk;
  };
  std::vector<Seen> seen(8 * kLargestOutput / kSampleStride);
  std::vector<int64_t> changes(costs.size());
  constexpr size_t kBatchSize = 1024;
  std::vector<std::vector<uint64_t>> keys(kBatchSize);
  for (size_t first = 0; first < job.wanted.size(); first += kBatchSize) {
    const size_t count = std::min(kBatchSize, job.wanted.size() - first);
    job.parallel_for(count, [&](size_t i, unsigned) {
      keys[i] = sample_chunk(job.new_release.bytes, job.wanted[first + i]);
    });
    for (size_t chunk = first; chunk < first + count; ++chunk) {
      for (const uint64_t key : keys[chunk - first]) {
        Seen& last = seen[key % seen.size()];
        if (last.key == key && starts[chunk + 1] - starts[last.chunk] <= kLargestOutput) {
          changes[last.chunk + 1] += kSampleStride;
          changes[chunk + 1] -= kSampleStride;
        }
        last = {key, chunk};
      }
    }
  }
  int64_t severed = 0;
  for (size_t i = 0; i < costs.size(); ++i) costs[i] += severed += changes[i];
}

// Dynamic programming. `costs` becomes the least total for the cuts up to and including each one.
std::vector<size_t> cheapest_cuts(std::span<const uint64_t> starts, std::span<int64_t> costs) {
  std::vector<size_t> previous(starts.size());
  std::deque<size_t> reachable{0};  // ascending, in place and in cost
  for (size_t cut = 1; cut < starts.size(); ++cut) {
    while (starts[cut] - starts[reachable.front()] > kLargestOutput) reachable.pop_front();
    previous[cut] = reachable.front();
    costs[cut] += costs[previous[cut]];
    while (!reachable.empty() && costs[reachable.back()] > costs[cut]) reachable.pop_back();
    reachable.push_back(cut);
  }
  std::vector<size_t> counts;
  for (size_t cut = starts.size() - 1; cut != 0; cut = previous[cut]) counts.push_back(cut - previous[cut]);
  std::reverse(counts.begin(), counts.end());
  return counts;
}

}  // namespace

std::vector<size_t> cut_into_segments(const Job& job, const Tuning& tuning) {
  std::vector<uint64_t> starts{0};  // of each chunk among the wanted bytes, then their end
  for (const Extent& chunk : job.wanted) {
    if (chunk.size > limits::kChunkSize)
      fail(ErrorCode::bug, "a chunk of {} bytes cannot be patched", chunk.size);
    starts.push_back(starts.back() + chunk.size);
  }
  constexpr int64_t kSegmentCost = 8 * kKiB;  // what its models have to learn again
  std::vector<int64_t> costs(starts.size(), kSegmentCost);
  if (tuning.keeps_repeats_together && starts.back() > kLargestOutput) charge_for_repeats(job, starts, costs);
  return cheapest_cuts(starts, costs);
}

}  // namespace shoal::patch

#include "protocol/patch/blame.h"

#include <algorithm>
#include <numeric>

namespace shoal::patch {
namespace {

constexpr uint64_t kChangesPerMatch = 3;  // about what a match costs, in changed bytes

uint32_t count_changes(ByteView predicted, ByteView output) {
  uint32_t count = 0;
  for (size_t i = 0; i < output.size(); ++i) count += predicted[i] != output[i] ? 1 : 0;
  return count;
}

}  // namespace

Blame::Blame(std::span<const Extent> chunks, std::span<const Match> matches, ByteView predicted,
             ByteView output) {
  size_t start = 0;
  for (const Extent& chunk : chunks) {
    const size_t end = start + chunk.size;
    literals_.push_back(chunk.size);
    edits_.push_back(1);
    for (; !matches.empty() && matches.front().at < end; matches = matches.subspan(1)) {
      const Match& match = matches.front();
      const size_t from = std::max<size_t>(match.at, start);
      const size_t size = std::min<size_t>(match.end(), end) - from;
      literals_.back() -= size;
      edits_.back() +=
          kChangesPerMatch + count_changes(predicted.subspan(from, size), output.subspan(from, size));
      if (match.end() > end) break;
    }
    start = end;
  }
}

std::vector<uint32_t> Blame::share(uint64_t literal_bytes, uint64_t other_bytes) const {
  const uint64_t literals =
      std::max<uint64_t>(std::accumulate(literals_.begin(), literals_.end(), uint64_t{0}), 1);
  const uint64_t edits = std::accumulate(edits_.begin(), edits_.end(), uint64_t{0});
  std::vector<uint32_t> shares(edits_.size());
  for (size_t i = 0; i < shares.size(); ++i) {
    shares[i] =
        static_cast<uint32_t>(literal_bytes * literals_[i] / literals + other_bytes * edits_[i] / edits);
  }
  return shares;
}

}  // namespace shoal::patch

#include "protocol/patch/cuts.h"

#include "protocol/limits.h"
#include "tests/protocol/patch/patch_pair.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

std::vector<size_t> cut(const Bytes& bytes, size_t chunk_size) {
  std::vector<Extent> wanted;
  for (size_t at = 0; at < bytes.size(); at += chunk_size) wanted.push_back({at, chunk_size});
  const MemoryStream stream(bytes);
  const auto in_turn = [](size_t count, const auto& task) {
    for (size_t i = 0; i < count; ++i) task(i, 0);
  };
  const patch::Job job{{stream, 0, {}}, {stream, bytes.size(), {}}, wanted, {}, Effort::normal, 1, in_turn};
  return patch::cut_into_segments(job, patch::tuning_for(job.effort, bytes.size()));
}

TEST_CASE("a segment ends where no new bytes repeat across the cut") {
  constexpr size_t kChunk = limits::kChunkSize;
  constexpr size_t kQuietCut = 70;
  Bytes bytes = random_bytes(160 * kChunk, 1);
  for (size_t i = 1; i < 160; ++i)
    if (i != kQuietCut) std::memcpy(&bytes[i * kChunk], &bytes[i * kChunk - 20'000], 20'000);
  CHECK(cut(bytes, kChunk) == std::vector<size_t>{kQuietCut, 160 - kQuietCut});
}

TEST_CASE("a chunk past the size limit is not patched") {
  CHECK(error_of([] { cut(Bytes(kMiB), kMiB); }) == ErrorCode::bug);
}

}  // namespace
}  // namespace shoal::testing

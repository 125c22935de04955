#include "protocol/chunker.h"

#include <set>

#include "protocol/hash.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

std::vector<ByteView> cut_all(ByteView bytes) {
  std::vector<ByteView> chunks;
  for (; !bytes.empty(); bytes = bytes.subspan(chunks.back().size()))
    chunks.push_back(bytes.first(first_cut(bytes)));
  return chunks;
}

TEST_CASE("chunks stay within their bounds and average about 32 KiB") {
  const Bytes bytes = random_bytes(16 * kMiB, 1);
  const auto chunks = cut_all(bytes);
  for (size_t i = 0; i + 1 < chunks.size(); ++i) {
    REQUIRE(chunks[i].size() >= kChunkRule.min_size);
    REQUIRE(chunks[i].size() <= kChunkRule.max_size);
  }
  CHECK(bytes.size() / chunks.size() > 30 * kKiB);
  CHECK(bytes.size() / chunks.size() < 36 * kKiB);
  CHECK(first_cut(Bytes(kMiB)) == kChunkRule.max_size);
}

TEST_CASE("an insertion changes only the chunks around it") {
  const uint64_t seed = GENERATE(range(1U, 9U));
  Bytes bytes = random_bytes(4 * kMiB, seed);
  std::set<Hash> before;
  for (const ByteView chunk : cut_all(bytes)) before.insert(sha256(chunk));
  bytes.insert(bytes.begin() + static_cast<ptrdiff_t>(seed * 300'001), seed, 'x');
  size_t changed = 0;
  for (const ByteView chunk : cut_all(bytes)) changed += 1 - before.count(sha256(chunk));
  CHECK(changed >= 1);
  CHECK(changed <= 6);
}

}  // namespace
}  // namespace shoal::testing

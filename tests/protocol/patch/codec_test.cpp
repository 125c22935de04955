#include "protocol/patch/codec.h"

#include "protocol/limits.h"
#include "tests/protocol/patch/patch_pair.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

Bytes slice(const Bytes& bytes, size_t offset, size_t size) {
  return to_bytes(ByteView(bytes).subspan(offset, size));
}

Bytes repeat(const Bytes& period, size_t size) {
  Bytes bytes;
  while (bytes.size() < size) append(bytes, period);
  return bytes;
}

Bytes random_content(std::mt19937_64& random) {
  const size_t size = random() % (size_t{1} << random() % 18);
  return random() % 3 == 0 ? repeat(random_bytes(1 + random() % 100, random()), size)
                           : random_bytes(size, random());
}

void edit_randomly(Bytes& bytes, const Bytes& other, std::mt19937_64& random) {
  const size_t at = random() % (bytes.size() + 1);
  const size_t size = std::min(bytes.size() - at, random() % (size_t{1} << random() % 14));
  const auto place = bytes.begin() + static_cast<ptrdiff_t>(at);
  const size_t from = random() % (other.size() + 1);
  const uint64_t kind = random() % 4;
  if (kind == 0) {
    bytes.erase(place, place + static_cast<ptrdiff_t>(size));
  } else if (kind == 1) {
    for (size_t i = 0; i < size; i += 1 + random() % 16) ++bytes[at + i];
  } else {
    const Bytes more =
        kind == 2 ? random_bytes(size, random()) : slice(other, from, (other.size() - from) / 2);
    bytes.insert(place, more.begin(), more.end());
  }
}

TEST_CASE("random edits round-trip through a patch") {
  std::mt19937_64 random(GENERATE(range(0U, 150U)));
  PatchFiles before;
  for (uint64_t i = random() % 6; i > 0; --i) before[std::to_string(i)] = random_content(random);
  PatchFiles after{{"added", random_content(random)}};
  for (auto [path, bytes] : before) {
    for (uint64_t i = random() % 20; i > 0; --i) edit_randomly(bytes, before.begin()->second, random);
    after[random() % 3 == 0 ? "renamed " + path : path] = bytes;
  }
  CHECK(PatchPair(before, after, static_cast<Effort>(random() % 3)).round_trips());
}

TEST_CASE("a patch for one changed byte is tiny") {
  const Bytes before = random_bytes(kMiB, 1);
  Bytes after = before;
  after[500'000] ^= 1U;
  const PatchPair pair({{"a", before}}, {{"a", after}});
  CHECK(pair.round_trips());
  CHECK(pair.size() < 50);
}

TEST_CASE("a patch finds pieces smaller than a chunk that moved between files") {
  const PatchFiles before{{"a", random_bytes(300'000, 1)}, {"b", random_bytes(300'000, 2)}};
  std::mt19937 random(1);
  Bytes archive;
  for (int i = 0; i < 200; ++i)
    append(archive, slice(before.at(i % 2 == 0 ? "a" : "b"), random() % 299'000, 1000));
  const PatchPair pair(before, {{"archive", archive}}, GENERATE(Effort::fast, Effort::normal, Effort::max));
  CHECK(pair.round_trips());
  CHECK(pair.size() < 200 * 10);
}

TEST_CASE("a patch matches data in which many bytes changed") {
  const Bytes before = random_bytes(200'000, 1);
  Bytes after = before;
  for (size_t at = 0; at < after.size(); at += 6) after[at] += 4;
  const PatchPair pair({{"a", before}}, {{"a", after}});
  CHECK(pair.round_trips());
  CHECK(pair.size() < 200);
}

TEST_CASE("zeros and periodic data make small patches") {
  const Bytes before =
      repeat(GENERATE(Bytes(1), Bytes(1, 0xff), random_bytes(3, 1), random_bytes(1000, 2)), kMiB / 2);
  Bytes after = before;
  for (size_t i = 1; i <= 20; ++i) after.insert(after.begin() + static_cast<ptrdiff_t>(i * i * 1000), 'x');
  const PatchPair pair({{"a", before}}, {{"a", after}});
  CHECK(pair.round_trips());
  CHECK(pair.size() < 500);
}

TEST_CASE("each of many tiny files is matched with its old self") {
  PatchFiles before;
  PatchFiles after;
  for (uint64_t i = 0; i < 5000; ++i) {
    Bytes bytes = random_bytes(40, i);
    before[std::to_string(i)] = bytes;
    bytes.push_back('\n');
    after[std::to_string(i)] = bytes;
  }
  const PatchPair pair(before, after);
  CHECK(pair.round_trips());
  CHECK(pair.size() < 5000);
}

TEST_CASE("more changes than a segment can list cost only part of its matches") {
  const Bytes before = random_bytes(15 * kMiB, 1);
  Bytes after = before;
  for (size_t at = 0; at < after.size(); at += 64)
    for (size_t i = 0; i < 28; ++i) ++after[at + 4 + i];
  const PatchPair pair({{"a", before}}, {{"a", after}}, Effort::fast);
  CHECK(pair.round_trips());
  CHECK(pair.size() < 12 * kMiB);
}

TEST_CASE("a patch of nothing has no segments, and one from nothing has no sources") {
  const PatchFiles files{{"a", random_bytes(1000, 1)}};
  CHECK(PatchPair(files, files).size() == 0);
  const PatchPair pair({}, files);
  CHECK(pair.round_trips());
  CHECK(pair.segments.at(0).sources.empty());
}

TEST_CASE("a large patch has segments within the limits, the same for any number of workers") {
  const Bytes before = random_bytes(2 * kMiB, 1);
  Bytes after = random_bytes(32 * kMiB, 2);
  for (size_t i = 0; i < 32; ++i) std::memcpy(&after[i * kMiB], &before[i * 60'000], 10'000);
  const PatchPair alone({{"a", before}}, {{"a", after}}, Effort::fast, 1);
  const PatchPair together({{"a", before}}, {{"a", after}}, Effort::fast, 2);
  CHECK(together.round_trips());
  REQUIRE(alone.segments.size() > 2);
  REQUIRE(alone.segments.size() == together.segments.size());
  for (size_t i = 0; i < alone.segments.size(); ++i) {
    CHECK((alone.segments[i].data == together.segments[i].data));
    CHECK(alone.segments[i].data.size() <= limits::kObjectSize);
    CHECK(alone.expected_output(alone.segments[i]).size() <= patch::kMaxSegmentOutput);
  }
}

}  // namespace
}  // namespace shoal::testing

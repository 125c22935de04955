#include "protocol/container/changed_streams.h"

#include <algorithm>
#include <unordered_set>

#include "protocol/container/recipe.h"
#include "protocol/hash.h"
#include "protocol/patch/extents.h"

namespace shoal::container {
namespace {

constexpr uint64_t kSmallestStream = 32;
// Inflating more for each byte that might be saved never pays, and this also keeps bombs shut.
constexpr uint64_t kMostInflation = 256;
// In one release; the streams after these are plain bytes.
constexpr size_t kMostStreams = 1'000'000;

struct Listing {
  std::vector<PackedStream> streams;
  std::optional<Trouble> trouble;
};

Listing list_touched(const patch::Stream& bytes, Extent file, std::span<const Extent> changed) {
  auto streams = find_streams(
      file.size, [&](uint64_t offset, MutableBytes to) { bytes.read(file.offset + offset, to); });
  if (!streams) return {.trouble = Trouble::malformed};
  Listing listing;
  for (PackedStream& stream : *streams) {
    stream.stored.offset += file.offset;
    const uint64_t touched = patch::total_size(patch::clip(changed, stream.stored));
    if (touched == 0 || stream.stored.size < kSmallestStream) continue;
    if (!stream.codec) {
      listing.trouble = Trouble::unknown_method;
    } else if (find_codec(*stream.codec) == nullptr) {
      listing.trouble = Trouble::lacks_codec;
    } else if (stream.plain_size > 0 &&
               stream.plain_size <= std::min(touched * kMostInflation, kMaxInflatedSize / 2)) {
      listing.streams.push_back(std::move(stream));
    }
  }
  return listing;
}

std::vector<ChangedStream> touched_streams(const patch::Job& job, const patch::Release& release,
                                           std::span<const Extent> changed, Troubles& troubles) {
  std::vector<const patch::FileSpan*> files;
  for (const patch::FileSpan& file : release.files) {
    if (file.extent.size > kSmallestStream && patch::touches(changed, file.extent)) files.push_back(&file);
  }
  // A listing may be as large as its file, so bytes end a batch too.
  constexpr size_t kBatchFiles = 1024;
  constexpr uint64_t kBatchSize = 256 * kMiB;
  std::vector<ChangedStream> streams;
  for (size_t first = 0, end = 0; first < files.size() && streams.size() < kMostStreams; first = end) {
    for (uint64_t size = 0; end < std::min(files.size(), first + kBatchFiles) && size < kBatchSize; ++end)
      size += files[end]->extent.size;
    std::vector<Listing> listings(end - first);
    job.parallel_for(listings.size(), [&](size_t i, unsigned) {
      listings[i] = list_touched(release.bytes, files[first + i]->extent, changed);
    });
    for (size_t i = 0; i < listings.size(); ++i) {
      const std::string_view path = files[first + i]->path;
      if (listings[i].trouble) troubles.emplace(path, *listings[i].trouble);
      for (PackedStream& stream : listings[i].streams) {
        if (streams.size() < kMostStreams) streams.push_back({path, std::move(stream)});
      }
    }
  }
  return streams;
}

// A stream gets a hash only if one of `others` has its size.
std::vector<std::optional<Hash>> hash_lookalikes(const patch::Job& job, const patch::Stream& bytes,
                                                 std::span<const ChangedStream> streams,
                                                 std::span<const ChangedStream> others) {
  std::unordered_set<uint64_t> sizes;
  for (const ChangedStream& other : others) sizes.insert(other.stream.stored.size);
  std::vector<std::optional<Hash>> hashes(streams.size());
  job.parallel_for(streams.size(), [&](size_t i, unsigned) {
    if (!sizes.contains(streams[i].stream.stored.size)) return;
    Hasher hasher;
    input_from(bytes, streams[i].stream.stored).drain([&](ByteView more) { hasher.add(more); });
    hashes[i] = hasher.finish();
  });
  return hashes;
}

void drop_shared(std::vector<ChangedStream>& streams, std::span<const std::optional<Hash>> hashes,
                 std::span<const std::optional<Hash>> other_hashes) {
  const std::unordered_set<std::optional<Hash>> others(other_hashes.begin(), other_hashes.end());
  std::vector<ChangedStream> left;
  for (size_t i = 0; i < streams.size(); ++i) {
    if (!hashes[i] || !others.contains(hashes[i])) left.push_back(std::move(streams[i]));
  }
  streams = std::move(left);
}

}  // namespace

ChangedStreams find_changed_streams(const patch::Job& job, std::span<const Extent> gone, Troubles& troubles) {
  ChangedStreams changed{.new_streams = touched_streams(job, job.new_release, job.wanted, troubles)};
  if (changed.new_streams.empty()) return changed;
  Troubles past;
  changed.old_streams = touched_streams(job, job.old_release, gone, past);
  const auto old_hashes =
      hash_lookalikes(job, job.old_release.bytes, changed.old_streams, changed.new_streams);
  const auto new_hashes =
      hash_lookalikes(job, job.new_release.bytes, changed.new_streams, changed.old_streams);
  drop_shared(changed.old_streams, old_hashes, new_hashes);
  drop_shared(changed.new_streams, new_hashes, old_hashes);
  return changed;
}

}  // namespace shoal::container

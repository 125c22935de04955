#include "engine/publish/segment_maker.h"

#include <algorithm>
#include <deque>
#include <mutex>

#include "engine/runtime/parallel.h"
#include "protocol/container/encoder.h"
#include "protocol/limits.h"
#include "protocol/patch/extents.h"

namespace shoal {
namespace {

// Each takes up to 250 MB, and a patch must be made in 2 GiB.
constexpr unsigned kMostWorkers = 6;
// Leaves room for a seal.
constexpr uint64_t kLargestPiece = limits::kObjectSize - kKiB;

patch::FileSpan file_of(const PatchSide& side, uint32_t index) {
  const Entry& entry = side.manifest.entries[index];
  return {entry.path, {side.offsets[entry.first_chunk], entry.size}};
}

std::vector<Extent> extents_of(const PatchSide& side, std::span<const uint32_t> positions) {
  std::vector<Extent> extents;
  extents.reserve(positions.size());
  for (const uint32_t chunk : positions)
    extents.push_back({side.offsets[chunk], side.manifest.chunks[chunk].size});
  return extents;
}

std::vector<ChunkRun> chunks_under(const PatchSide& side, std::span<const Extent> extents,
                                   std::span<const Extent> readable) {
  std::vector<ChunkRun> runs;
  for (const Extent& whole : extents) {
    for (const Extent& extent : patch::clip(readable, whole)) {
      const auto first = static_cast<uint32_t>(std::ranges::upper_bound(side.offsets, extent.offset) -
                                               side.offsets.begin() - 1);
      const auto end =
          static_cast<uint32_t>(std::ranges::lower_bound(side.offsets, extent.end()) - side.offsets.begin());
      if (runs.empty() || runs.back().end() < first) runs.push_back({first, 0});
      runs.back().count = std::max(end, runs.back().end()) - runs.back().first;
    }
  }
  return runs;
}

class SegmentMaker {
 public:
  SegmentMaker(Context& context, RepositoryWriter& writer, const KeyRing& keys, const PatchTask& task,
               ScratchFile& spool)
      : context_(context), keys_(keys), old_(task.from), new_(task.to), effort_(task.effort), spool_(spool) {
    uint32_t position = 0;
    const size_t old_count = old_.manifest.chunks.size();
    for (const ChunkRun& run : task.difference.runs) {
      if (run.first < old_count) {
        const uint64_t start = old_.offsets[run.first];
        unchanged_.push_back(
            {new_.offsets[position], start, old_.offsets[std::min<size_t>(run.end(), old_count)] - start});
      }
      position += run.count;
    }
    for (const uint32_t chunk : task.difference.new_chunks) whole_size_ += new_.manifest.chunks[chunk].size;
    for (uint32_t i = 0; i < new_.manifest.entries.size(); ++i) {
      if (new_.manifest.entries[i].is_file()) new_files_.push_back(file_of(new_, i));
    }
    while (scratches_.size() < kMostWorkers) scratches_.emplace_back(context, writer.scratch_path());
    context.progress.begin(Phase::patching, whole_size_);
  }

  void add(const PatchScope& scope) {
    readable_.clear();
    for (const uint32_t entry : scope.readable) {
      if (file_of(old_, entry).extent.size > 0) readable_.push_back(file_of(old_, entry).extent);
    }
    std::vector<patch::FileSpan> old_files;
    old_files.reserve(scope.searched.size());
    for (const uint32_t entry : scope.searched) old_files.push_back(file_of(old_, entry));
    const PlacedStream old_bytes = old_.bytes.within(readable_);
    const patch::Job job{
        .old_release = {old_bytes, old_.offsets.back(), old_files},
        .new_release = {new_.bytes, new_.offsets.back(), new_files_},
        .unchanged = unchanged_,
        .effort = effort_,
        .workers = std::min(context_.threads, kMostWorkers),
        .parallel_for = [&](size_t count,
                            const auto& task) { parallel_for(context_, count, task, kMostWorkers); },
        .whole_patch_size = whole_size_};
    const std::vector<uint32_t> rest = add_rebuilds(job, scope.positions);
    const size_t first = made_.segments.size();
    add_deltas(job, rest);
    prove(std::span(made_.segments).subspan(first), old_bytes);
  }

  MadeSegments finish() { return std::move(made_); }

 private:
  // Returns the positions that no rebuild makes.
  std::vector<uint32_t> add_rebuilds(patch::Job job, std::span<const uint32_t> positions) {
    const std::vector<Extent> wanted = extents_of(new_, positions);
    job.wanted = wanted;
    std::vector<uint8_t> is_made(positions.size());
    const auto emit = [&](const container::Rebuild& rebuild, container::Input& data) {
      MadeSegment one{.segment = {.rebuild = rebuild.demands}};
      for (const size_t chunk : rebuild.chunks) {
        one.positions.push_back(positions[chunk]);
        is_made[chunk] = 1;
      }
      Bytes buffer(std::min(data.left(), kLargestPiece));
      while (data.left() > 0) one.segment.data.push_back(keep(data.read(buffer)));
      note(std::move(one), rebuild.sources, rebuild.chunk_costs);
    };
    made_.costs.troubles.merge(container::encode(
        job, [&](unsigned worker) -> container::Scratch& { return scratches_[worker]; }, emit));
    for (ScratchFile& scratch : scratches_) scratch.discard();
    std::vector<uint32_t> rest;
    for (size_t i = 0; i < positions.size(); ++i) {
      if (is_made[i] == 0) rest.push_back(positions[i]);
    }
    return rest;
  }

  void add_deltas(patch::Job job, std::span<const uint32_t> positions) {
    const std::vector<Extent> wanted = extents_of(new_, positions);
    job.wanted = wanted;
    const auto shared = static_cast<uint32_t>(made_.codec_data.size());
    made_.codec_data.push_back(patch::encode(job, [&](const patch::Segment& delta) {
      const auto own = positions.subspan(delta.first_chunk, delta.chunk_count);
      note({{own.begin(), own.end()}, {.data = {keep(delta.data)}, .codec_data = shared}}, delta.sources,
           delta.chunk_costs);
    }));
  }

  PatchPiece keep(ByteView data) {
    const Hash id = sha256(data);
    Bytes sealed;
    const ByteView stored = keys_.seal(data, sealed);
    const std::lock_guard lock(mutex_);
    spool_.append(stored);
    return {{.extent = {spool_.size() - stored.size(), stored.size()}}, id};
  }

  std::vector<Chunk> chunks_of(const MadeSegment& one) const {
    std::vector<Chunk> chunks;
    chunks.reserve(one.positions.size());
    for (const uint32_t position : one.positions) chunks.push_back(new_.manifest.chunks[position]);
    return chunks;
  }

  void note(MadeSegment one, std::span<const Extent> sources, std::span<const uint32_t> chunk_costs) {
    const std::vector<Chunk> chunks = chunks_of(one);
    one.segment.output_id = sha256(as_bytes(chunks));
    one.segment.sources = chunks_under(old_, sources, readable_);
    context_.progress.done += total_size(chunks);
    const std::lock_guard lock(mutex_);
    made_.costs.total += total_size(one.segment.data);
    for (size_t i = 0; i < chunks.size(); ++i)
      made_.costs.by_path[new_.manifest.entries[new_.manifest.entry_of(one.positions[i])].path] +=
          chunk_costs[i];
    made_.segments.push_back(std::move(one));
  }

  void prove(std::span<const MadeSegment> deltas, const patch::Stream& old_bytes) const {
    std::vector<std::optional<patch::Decoder>> decoders(context_.threads);
    std::vector<Bytes> outputs(context_.threads);
    const auto prove_one = [&](size_t index, unsigned worker) {
      const std::vector<Chunk> chunks = chunks_of(deltas[index]);
      auto& slot = decoders[worker];
      patch::Decoder& decoder = slot ? *slot : slot.emplace(made_.codec_data.back(), old_.offsets.back());
      outputs[worker].resize(total_size(chunks));
      Bytes opened;
      decoder.decode(keys_.open(spool_.bytes_at(deltas[index].segment.data.front().part.extent), opened),
                     old_bytes, outputs[worker]);
      ByteView rest = outputs[worker];
      for (const Chunk& chunk : chunks) {
        check_hash(rest.first(chunk.size), chunk.id);
        rest = rest.subspan(chunk.size);
      }
    };
    parallel_for(context_, deltas.size(), prove_one, kMostWorkers);
  }

  Context& context_;
  const KeyRing& keys_;
  const PatchSide& old_;
  const PatchSide& new_;
  Effort effort_;
  ScratchFile& spool_;
  MadeSegments made_;
  std::vector<patch::Copy> unchanged_;
  std::vector<patch::FileSpan> new_files_;
  uint64_t whole_size_ = 0;
  std::deque<ScratchFile> scratches_;  // for each worker
  std::vector<Extent> readable_;       // in the scope at hand
  std::mutex mutex_;
};

}  // namespace

MadeSegments make_segments(Context& context, RepositoryWriter& writer, const KeyRing& keys,
                           const PatchTask& task, std::span<const PatchScope> scopes, ScratchFile& spool) {
  SegmentMaker maker(context, writer, keys, task, spool);
  for (const PatchScope& scope : scopes) maker.add(scope);
  return maker.finish();
}

}  // namespace shoal

#include "engine/publish/patch_maker.h"

#include <utility>

#include "engine/local/places.h"
#include "engine/publish/download_costs.h"
#include "engine/publish/object_filler.h"
#include "engine/publish/torrent_maker.h"
#include "engine/runtime/parallel.h"
#include "protocol/patch_header.h"

namespace shoal {
namespace {

// Segments store new data a second time, which is not worth a saving of under 2%.
constexpr uint64_t kLeastSavingDivisor = 50;
// Each takes up to 250 MB, and a patch must be made in 2 GiB.
constexpr unsigned kMostWorkers = 6;

// Makes the chunks of both releases readable at any offset.
class ChunkShelf {
 public:
  ChunkShelf(Context& context, RepositoryWriter& writer)
      : context_(context),
        files_(context.fs),
        path_(writer.scratch_path()),
        scratch_(context.fs.open(path_, OpenMode::create_new, Permissions::plain)),
        end_{files_.add(path_), 0} {}

  void add_build(const Manifest& manifest, std::span<const ScanFile> build) {
    for (const Entry& entry : manifest.entries) {
      if (!entry.is_file() || build.empty()) continue;
      ChunkPlace place{files_.add(build.front().path), 0};
      build = build.subspan(1);
      for (const Chunk& chunk : manifest.chunks_of(entry)) {
        places_.try_emplace(chunk.id, place);
        place.offset += chunk.size;
      }
    }
  }

  PlacedStream stream_of(StoredRelease& stored) {
    const std::vector<Chunk>& chunks = stored.release.manifest.chunks;
    PlacedStream stream(files_);
    std::vector<uint32_t> lacking;
    uint64_t offset = 0;
    for (uint32_t i = 0; i < chunks.size(); offset += chunks[i++].size) {
      const auto [place, is_new] = places_.try_emplace(chunks[i].id, end_);
      if (is_new) {
        lacking.push_back(i);
        end_.offset += chunks[i].size;
      }
      stream.add({offset, chunks[i].size}, place->second);
    }
    const DownloadPlan plan = stored.remote.plan_download(chunks, lacking);
    context_.progress.begin(Phase::copying, plan.bytes);
    stored.remote.download(plan, chunks, [&](std::span<const FetchedChunk> fetched) {
      for (const auto& [position, bytes] : fetched)
        scratch_->write(places_.at(chunks[position].id).offset, bytes);
    });
    return stream;
  }

  // Before anything is synced, so that the scratch bytes need never reach the disk.
  void discard() {
    files_.close_all();
    scratch_.reset();
    context_.fs.remove(path_);
  }

 private:
  Context& context_;
  FileTable files_;
  Path path_;
  std::unique_ptr<File> scratch_;
  ChunkPlace end_;
  std::unordered_map<Hash, ChunkPlace> places_;
};

// A manifest in the codec's terms.
struct Side {
  Side(const Manifest& manifest, PlacedStream stream)
      : bytes(std::move(stream)), offsets(manifest.chunk_offsets()) {
    for (const Entry& entry : manifest.entries) {
      if (entry.is_file()) files.push_back({entry.path, {offsets[entry.first_chunk], entry.size}});
    }
  }

  patch::Release release() const { return {bytes, offsets.back(), files}; }

  std::vector<ChunkRun> chunks_under(std::span<const Extent> extents) const {
    std::vector<ChunkRun> runs;
    for (const Extent& extent : extents) {
      const auto first =
          static_cast<uint32_t>(std::ranges::upper_bound(offsets, extent.offset) - offsets.begin() - 1);
      const auto end =
          static_cast<uint32_t>(std::ranges::lower_bound(offsets, extent.end()) - offsets.begin());
      if (runs.empty() || runs.back().end() < first) runs.push_back({first, 0});
      runs.back().count = end - runs.back().first;
    }
    return runs;
  }

  PlacedStream bytes;
  std::vector<uint64_t> offsets;
  std::vector<patch::FileSpan> files;
};

class PatchMaker {
 public:
  PatchMaker(Context& context, RepositoryWriter& writer, const KeyRing& keys, const Manifest& from,
             const Manifest& to)
      : context_(context),
        writer_(writer),
        keys_(keys),
        from_(from),
        to_(to),
        difference_(compare_manifests(from, to)) {
    header_.entry_list_delta = Compressor().compress_against(from.entry_list, to.entry_list);
    header_.entry_list_size = static_cast<uint32_t>(to.entry_list.size());
    header_.runs = difference_.runs;
    for (const uint32_t position : difference_.new_chunks) new_chunks_.push_back(to.chunks[position]);
    for (const Chunk& chunk : new_chunks_) header_.new_chunk_sizes.push_back(chunk.size);
  }

  bool has_new_chunks() const { return !new_chunks_.empty(); }

  void encode(const Side& old_side, const Side& new_side, Effort effort) {
    std::vector<Extent> wanted;
    uint64_t total = 0;
    for (const uint32_t position : difference_.new_chunks) {
      wanted.push_back({new_side.offsets[position], to_.chunks[position].size});
      total += wanted.back().size;
    }
    const std::vector<patch::Copy> unchanged = unchanged_runs(old_side, new_side);
    const patch::Job job{
        old_side.release(),
        new_side.release(),
        wanted,
        unchanged,
        effort,
        std::min(context_.threads, kMostWorkers),
        [&](size_t count, const auto& task) { parallel_for(context_, count, task, kMostWorkers); }};

    // Segments wait in a scratch file, so that their objects do not depend on which thread ended first.
    const Path scratch_path = writer_.scratch_path();
    auto scratch = context_.fs.open(scratch_path, OpenMode::create_new, Permissions::plain);
    uint64_t scratch_size = 0;
    std::mutex mutex;
    context_.progress.begin(Phase::patching, total);
    header_.codec_data = patch::encode(job, [&](const patch::Segment& made) {
      PatchSegment segment{
          .data_id = sha256(made.data),
          .output = {static_cast<uint32_t>(made.first_chunk), static_cast<uint32_t>(made.chunk_count)},
          .sources = old_side.chunks_under(made.sources)};
      segment.output_id = sha256(as_bytes(outputs_of(segment)));
      context_.progress.done += output_size(segment);
      Bytes sealed;
      const ByteView stored = keys_.seal(made.data, sealed);
      const std::lock_guard lock(mutex);
      segment.data.extent = {scratch_size, stored.size()};
      scratch->write(scratch_size, stored);
      scratch_size += stored.size();
      header_.segments.push_back(std::move(segment));
      note_costs(made);
    });
    std::ranges::sort(header_.segments, {}, [](const PatchSegment& segment) { return segment.output.first; });
    prove_and_store(*scratch, scratch_path, old_side);
    scratch.reset();
    context_.fs.remove(scratch_path);
  }

  std::optional<PatchRef> finish(const Hash& from_release, const Hash& to_release, const Costs& pack_costs) {
    BlockEncoder encoder;
    Bytes plain = encode_patch_header(header_);
    ByteView stored = encoder.encode(plain, Effort::max);
    if (has_new_chunks() &&
        (header_.segments.empty() ||
         costs_.total + stored.size() > pack_costs.total - pack_costs.total / kLeastSavingDivisor)) {
      for (const PatchSegment& segment : std::exchange(header_.segments, {})) {
        if (segment.data.extent.offset == 0) writer_.drop_object(segment.data.object);
      }
      if (const auto torrent = std::exchange(torrent_, std::nullopt)) writer_.drop_object(torrent->object);
      header_.codec_data.clear();
      costs_ = pack_costs;
      plain = encode_patch_header(header_);
      stored = encoder.encode(plain, Effort::max);
    }
    Bytes sealed;
    stored = keys_.seal(stored, sealed);
    costs_.total += stored.size();
    if (plain.size() > limits::kPatchHeaderSize || stored.size() > limits::kObjectSize) return std::nullopt;
    return PatchRef{from_release,
                    to_release,
                    writer_.add_object(stored),
                    static_cast<uint32_t>(plain.size()),
                    writer_.add_object(keys_.seal(encode_costs(costs_), sealed)),
                    torrent_};
  }

 private:
  std::span<const Chunk> outputs_of(const PatchSegment& segment) const {
    return std::span(new_chunks_).subspan(segment.output.first, segment.output.count);
  }

  uint64_t output_size(const PatchSegment& segment) const { return total_size(outputs_of(segment)); }

  std::vector<patch::Copy> unchanged_runs(const Side& old_side, const Side& new_side) const {
    std::vector<patch::Copy> copies;
    uint32_t position = 0;
    for (const ChunkRun& run : difference_.runs) {
      if (run.first < from_.chunks.size()) {
        const uint64_t start = old_side.offsets[run.first];
        copies.push_back({new_side.offsets[position], start,
                          old_side.offsets[std::min<size_t>(run.end(), from_.chunks.size())] - start});
      }
      position += run.count;
    }
    return copies;
  }

  void note_costs(const patch::Segment& made) {
    costs_.total += made.data.size();
    for (size_t i = 0; i < made.chunk_count; ++i) {
      costs_.by_path[to_.entries[to_.entry_of(difference_.new_chunks[made.first_chunk + i])].path] +=
          made.chunk_costs[i];
    }
  }

  void prove_and_store(File& scratch, const Path& scratch_path, const Side& old_side) {
    const auto data_of = [&](const PatchSegment& segment) {
      Bytes data(segment.data.extent.size);
      scratch.read(segment.data.extent.offset, data);
      return data;
    };
    std::vector<std::optional<patch::Decoder>> decoders(context_.threads);
    std::vector<Bytes> outputs(context_.threads);
    const auto prove = [&](size_t index, unsigned worker) {
      const PatchSegment& segment = header_.segments[index];
      auto& slot = decoders[worker];
      patch::Decoder& decoder = slot ? *slot : slot.emplace(header_.codec_data, old_side.offsets.back());
      outputs[worker].resize(output_size(segment));
      Bytes opened;
      decoder.decode(keys_.open(data_of(segment), opened), old_side.bytes, outputs[worker]);
      ByteView rest = outputs[worker];
      for (const Chunk& chunk : outputs_of(segment)) {
        check_hash(rest.first(chunk.size), chunk.id);
        rest = rest.subspan(chunk.size);
      }
    };
    parallel_for(context_, header_.segments.size(), prove, kMostWorkers);

    ObjectFiller filler(writer_);
    FileTable files(context_.fs);
    const uint32_t file = files.add(scratch_path);
    PlacedStream stream(files);
    uint64_t size = 0;
    for (const PatchSegment& segment : header_.segments) {
      filler.add(data_of(segment));
      stream.add({size, segment.data.extent.size}, {file, segment.data.extent.offset});
      size += segment.data.extent.size;
    }
    std::vector<ObjectRef> objects;
    size_t index = 0;
    for (const Part& part : filler.finish()) {
      header_.segments[index++].data = part;
      if (part.extent.offset == 0) objects.push_back(part.object);
    }
    torrent_ = write_patch_torrent(writer_, std::move(objects),
                                   [&](uint64_t offset, MutableBytes to) { stream.read(offset, to); });
  }

  Context& context_;
  RepositoryWriter& writer_;
  const KeyRing& keys_;
  const Manifest& from_;
  const Manifest& to_;
  ManifestDifference difference_;
  std::vector<Chunk> new_chunks_;
  PatchHeader header_;
  Costs costs_;
  std::optional<TorrentRef> torrent_;
};

}  // namespace

std::optional<PatchRef> make_patch(Context& context, RepositoryWriter& writer, StoredRelease& from,
                                   StoredRelease& to, std::span<const ScanFile> build,
                                   std::optional<Effort> effort) {
  PatchMaker maker(context, writer, to.remote.keys(), from.release.manifest, to.release.manifest);
  if (effort && maker.has_new_chunks()) {
    ChunkShelf shelf(context, writer);
    shelf.add_build(to.release.manifest, build);
    const Side old_side(from.release.manifest, shelf.stream_of(from));
    const Side new_side(to.release.manifest, shelf.stream_of(to));
    maker.encode(old_side, new_side, *effort);
    shelf.discard();
  }
  return maker.finish(from.release.id, to.release.id, pack_costs(from, to));
}

}  // namespace shoal

#include "engine/publish/patch_maker.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "engine/local/places.h"
#include "engine/publish/download_costs.h"
#include "engine/publish/object_filler.h"
#include "engine/publish/segment_maker.h"
#include "engine/publish/torrent_maker.h"

namespace shoal {
namespace {

// Segments store new data a second time, which is not worth a saving of under 2%.
constexpr uint64_t kLeastSavingDivisor = 50;

// Makes the chunks of both releases readable at any offset.
class ChunkShelf {
 public:
  ChunkShelf(Context& context, RepositoryWriter& writer)
      : context_(context),
        files_(context.fs),
        path_(writer.scratch_path()),
        scratch_(context.fs.open(path_, OpenMode::create_new, Permissions::secret)),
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

bool saves_enough(uint64_t patch_size, const Costs& pack_costs) {
  return patch_size <= pack_costs.total - pack_costs.total / kLeastSavingDivisor;
}

class PatchMaker {
 public:
  PatchMaker(Context& context, RepositoryWriter& writer, const KeyRing& keys, const Release& from,
             const Release& to)
      : context_(context),
        writer_(writer),
        keys_(keys),
        from_(from),
        to_(to),
        difference_(compare_manifests(from.manifest, to.manifest)) {}

  bool has_new_chunks() const { return !difference_.new_chunks.empty(); }

  void encode(const PatchSide& old_side, const PatchSide& new_side, Effort effort, const Costs& pack_costs) {
    ScratchFile spool(context_, writer_.scratch_path());
    MadeSegments made = make_segments(context_, writer_, keys_, {old_side, new_side, difference_, effort},
                                      plan_patch_scopes(from_, to_, difference_), spool);
    header_.codec_data = std::move(made.codec_data);
    costs_ = std::move(made.costs);

    // A segment's chunks must have consecutive numbers.
    std::ranges::sort(made.segments, {}, [](const MadeSegment& one) { return one.positions.front(); });
    std::vector<uint32_t> order;
    for (auto& [positions, segment] : made.segments) {
      segment.output = {static_cast<uint32_t>(order.size()), static_cast<uint32_t>(positions.size())};
      order.insert(order.end(), positions.begin(), positions.end());
      header_.segments.push_back(std::move(segment));
    }
    if (order != difference_.new_chunks) difference_ = compare_manifests(from_.manifest, to_.manifest, order);
    // A bucket cannot take back what finish() would drop.
    if (saves_enough(costs_.total, pack_costs)) store(spool);
    spool.discard();
  }

  std::optional<PatchRef> finish(const Costs& pack_costs) {
    header_.entry_list_delta =
        Compressor().compress_against(from_.manifest.entry_list, to_.manifest.entry_list);
    header_.entry_list_size = static_cast<uint32_t>(to_.manifest.entry_list.size());
    header_.runs = difference_.runs;
    for (const uint32_t position : difference_.new_chunks)
      header_.new_chunk_sizes.push_back(to_.manifest.chunks[position].size);

    BlockEncoder encoder;
    Bytes plain = encode_patch_header(header_);
    ByteView stored = encoder.encode(plain, Effort::max);
    const bool was_tried = !header_.segments.empty();
    // Without the key, only the torrent tells `gc` and `mirror` of the segments, and a huge patch has none.
    const bool is_listed = objects_.empty() || torrent_.has_value();
    if (has_new_chunks() &&
        (!was_tried || !is_listed || !saves_enough(costs_.total + stored.size(), pack_costs))) {
      drop_segments();
      costs_.total = pack_costs.total;
      costs_.by_path = pack_costs.by_path;
      plain = encode_patch_header(header_);
      stored = encoder.encode(plain, Effort::max);
    }
    if (was_tried) settle_troubles(from_.manifest, to_.manifest, costs_);
    Bytes sealed;
    stored = keys_.seal(stored, sealed);
    costs_.total += stored.size();
    if (plain.size() > limits::kPatchHeaderSize || stored.size() > limits::kObjectSize) return std::nullopt;
    return PatchRef{from_.id,
                    to_.id,
                    writer_.add_object(stored),
                    static_cast<uint32_t>(plain.size()),
                    writer_.add_object(keys_.seal(encode_costs(costs_), sealed)),
                    torrent_};
  }

 private:
  void store(const ScratchFile& spool) {
    ObjectFiller filler(writer_);
    FileTable files(context_.fs);
    const uint32_t file = files.add(spool.path());
    PlacedStream stream(files);
    uint64_t size = 0;
    std::vector<Part*> parts;
    for (PatchSegment& segment : header_.segments) {
      for (PatchPiece& piece : segment.data) {
        filler.add(spool.bytes_at(piece.part.extent));
        stream.add({size, piece.part.extent.size}, {file, piece.part.extent.offset});
        size += piece.part.extent.size;
        parts.push_back(&piece.part);
      }
    }
    size_t index = 0;
    for (const Part& part : filler.finish()) {
      *parts[index++] = part;
      if (part.extent.offset == 0) objects_.push_back(part.object);
    }
    torrent_ = write_patch_torrent(writer_, objects_,
                                   [&](uint64_t offset, MutableBytes to) { stream.read(offset, to); });
  }

  void drop_segments() {
    for (const ObjectRef& object : objects_) writer_.drop_object(object);
    if (const auto torrent = std::exchange(torrent_, std::nullopt)) writer_.drop_object(torrent->object);
    header_.segments.clear();
    header_.codec_data.clear();
  }

  Context& context_;
  RepositoryWriter& writer_;
  const KeyRing& keys_;
  const Release& from_;
  const Release& to_;
  ManifestDifference difference_;
  PatchHeader header_;
  Costs costs_;
  std::vector<ObjectRef> objects_;  // of the segments
  std::optional<TorrentRef> torrent_;
};

}  // namespace

std::optional<PatchRef> make_patch(Context& context, RepositoryWriter& writer, StoredRelease& from,
                                   StoredRelease& to, std::span<const ScanFile> build,
                                   std::optional<Effort> effort) {
  PatchMaker maker(context, writer, to.remote.keys(), from.release, to.release);
  const Costs from_packs = pack_costs(from, to);
  if (effort && maker.has_new_chunks()) {
    ChunkShelf shelf(context, writer);
    shelf.add_build(to.release.manifest, build);
    const PatchSide old_side{from.release.manifest, shelf.stream_of(from)};
    const PatchSide new_side{to.release.manifest, shelf.stream_of(to)};
    maker.encode(old_side, new_side, *effort, from_packs);
    shelf.discard();
  }
  return maker.finish(from_packs);
}

}  // namespace shoal

#include "engine/publish/torrent_maker.h"

#include "engine/local/shelf.h"
#include "engine/publish/build_tree.h"
#include "engine/repository/objects.h"
#include "engine/runtime/parallel.h"
#include "protocol/limits.h"

namespace shoal {
namespace {

bool is_shareable(const Torrent& torrent) {
  return torrent.piece_count() > 0 && torrent.piece_count() <= limits::kPieces;
}

std::optional<TorrentRef> store(RepositoryWriter& writer, Torrent& torrent, const Hash& content) {
  torrent.name = content.hex().substr(0, 16) + ".shoal";
  const Bytes object = encode_torrent(torrent);
  if (object.size() > limits::kObjectSize) return std::nullopt;
  return TorrentRef{writer.add_object(object), info_hash_of(torrent)};
}

// A block that groups share counts as the one that all hold, or else the first, as it was packed.
std::vector<uint32_t> groups_of_blocks(const Release& release, size_t block_count,
                                       std::span<const Location> locations) {
  std::vector<uint32_t> ranks(block_count, UINT32_MAX);
  for (const Entry& entry : release.manifest.entries) {
    const uint32_t rank =
        entry.group + (release.header.groups[entry.group].is_always_chosen() ? 0 : uint32_t{limits::kGroups});
    for (uint32_t chunk = entry.first_chunk; chunk < entry.end_chunk(); ++chunk)
      ranks[locations[chunk].block] = std::min(ranks[locations[chunk].block], rank);
  }
  return ranks;
}

struct PieceHashes {
  Hash slice;
  Sha1 piece{};
};
using HashesByPack = std::unordered_map<Hash, std::vector<PieceHashes>>;

HashesByPack hashes_of_earlier_packs(Source& source, std::span<const Offer> earlier) {
  HashesByPack known;
  for (const Offer& offer : earlier) {
    if (!offer.seal) continue;
    // They only save reading.
    catch_error(ErrorCode::unavailable, [&] {
      const std::optional<TorrentRef> named = decode_layout(fetch_object(source, offer.layout)).pack_torrent;
      if (!named) return;
      const Torrent torrent = decode_torrent(fetch_object(source, named->object));
      if (!torrent.aligned) return;
      HashesByPack listed;
      size_t piece = 0;
      for (const Part& part : slice_parts(torrent)) {
        listed[part.object.id].push_back({torrent.slices[piece].id, torrent.piece_hashes[piece]});
        ++piece;
      }
      known.merge(listed);
    });
  }
  return known;
}

}  // namespace

std::optional<TorrentRef> write_release_torrent(Context& context, RepositoryWriter& writer,
                                                const Release& release, const Catalogue& catalogue,
                                                std::span<const ScanFile> build, const KeyRing& keys) {
  const Manifest& manifest = release.manifest;
  const std::vector<Location> locations = catalogue.locate(manifest.chunks);
  Torrent torrent = lay_out_release(manifest.chunks, catalogue.blocks, locations,
                                    groups_of_blocks(release, catalogue.blocks.size(), locations));
  if (!is_shareable(torrent)) return std::nullopt;
  torrent.key = keys.own();
  torrent.sealed = torrent.key.has_value();
  PlacedShelf shelf(context.fs, manifest.chunks);
  auto file = build.begin();
  for (const Entry& entry : manifest.entries) {
    if (entry.is_file()) shelf.add_entry(entry, file++->path);
  }

  const auto known_hash = [&](uint32_t piece) -> std::optional<Sha1> {
    const uint32_t block = locations[torrent.chunks_of(piece).front()].block;
    uint64_t size = 0;
    for (const uint32_t chunk : torrent.chunks_of(piece)) {
      if (locations[chunk].block != block) return std::nullopt;
      size += manifest.chunks[chunk].size;
    }
    const auto known = catalogue.piece_hashes.find(block);
    const bool is_whole = size == catalogue.blocks[block].plain_size && torrent.size_of(piece) == kPieceSize;
    return is_whole && known != catalogue.piece_hashes.end() ? std::optional(known->second) : std::nullopt;
  };
  torrent.piece_hashes.resize(torrent.piece_count());
  std::vector<Bytes> buffers(context.threads);
  context.progress.begin(Phase::checking, torrent.size);
  parallel_for(context, torrent.piece_count(), [&](size_t index, unsigned worker) {
    const auto piece = static_cast<uint32_t>(index);
    context.progress.done += torrent.size_of(piece);
    if (const auto known = torrent.sealed ? std::nullopt : known_hash(piece)) {
      torrent.piece_hashes[piece] = *known;
      return;
    }
    buffers[worker].resize(torrent.size_of(piece));
    if (const auto wrong = read_piece(shelf, torrent.chunks_of(piece), buffers[worker]))
      refuse_changed_file(build[shelf.file_of(*wrong)]);
    toggle_piece(torrent, manifest.chunks, piece, buffers[worker]);
    torrent.piece_hashes[piece] = sha1(buffers[worker]);
  });
  return store(writer, torrent, release.id);
}

std::optional<TorrentRef> write_pack_torrent(Context& context, RepositoryWriter& writer, Source& source,
                                             const Release& release, const Catalogue& catalogue,
                                             std::span<const Offer> earlier) {
  std::vector<ObjectRef> packs;
  std::unordered_set<Hash> listed;
  for (const Location& location : catalogue.locate(release.manifest.chunks)) {
    const ObjectRef& pack = catalogue.blocks[location.block].stored.object;
    if (listed.insert(pack.id).second) packs.push_back(pack);
  }
  Torrent torrent = lay_out_packs(packs);
  if (!is_shareable(torrent)) return std::nullopt;

  HashesByPack hashes = hashes_of_earlier_packs(source, earlier);
  std::vector<Part> unread;
  uint64_t total = 0;
  for (const ObjectRef& pack : packs) {
    if (!hashes.try_emplace(pack.id).second) continue;
    unread.push_back({pack, {0, pack.size}});
    total += pack.size;
  }
  context.progress.begin(Phase::checking, total);
  const auto hash_pack = [&](size_t index, ByteView bytes, unsigned) {
    check_hash(bytes, unread[index].object.id);
    Bytes piece(kPieceSize);
    for (size_t offset = 0; offset < bytes.size(); offset += kPieceSize) {
      const ByteView slice = bytes.subspan(offset, std::min<size_t>(kPieceSize, bytes.size() - offset));
      std::fill(std::ranges::copy(slice, piece.begin()).out, piece.end(), 0);
      hashes.at(unread[index].object.id).push_back({sha256(slice), sha1(piece)});
    }
  };
  source.read_parts(unread, hash_pack, {.counts_as_progress = true});
  for (const Part& part : slice_parts(torrent)) {
    const PieceHashes& known = hashes.at(part.object.id).at(part.extent.offset / kPieceSize);
    torrent.slices[torrent.piece_hashes.size()].id = known.slice;
    torrent.piece_hashes.push_back(known.piece);
  }
  return store(writer, torrent, packs.front().id);
}

std::optional<TorrentRef> write_patch_torrent(RepositoryWriter& writer, std::vector<ObjectRef> objects,
                                              const std::function<void(uint64_t, MutableBytes)>& read) {
  Torrent torrent = lay_out_patch(std::move(objects));
  if (!is_shareable(torrent)) return std::nullopt;
  Bytes bytes;
  for (uint32_t piece = 0; piece < torrent.piece_count(); ++piece) {
    bytes.resize(torrent.size_of(piece));
    read(uint64_t{piece} * kPieceSize, bytes);
    torrent.piece_hashes.push_back(sha1(bytes));
    ByteView rest = bytes;
    for (const uint32_t number : torrent.chunks_of(piece)) {
      Chunk& slice = torrent.slices[number];
      slice.id = sha256(rest.first(slice.size));
      rest = rest.subspan(slice.size);
    }
  }
  return store(writer, torrent, torrent.objects.front().id);
}

}  // namespace shoal

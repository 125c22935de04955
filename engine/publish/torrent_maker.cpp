#include "engine/publish/torrent_maker.h"

#include "engine/local/shelf.h"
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

}  // namespace

std::optional<TorrentRef> write_release_torrent(Context& context, RepositoryWriter& writer,
                                                const Release& release, const Catalogue& catalogue,
                                                std::span<const ScanFile> build) {
  const Manifest& manifest = release.manifest;
  const std::vector<Location> locations = catalogue.locate(manifest.chunks);
  Torrent torrent = lay_out_release(manifest.chunks, catalogue.blocks, locations);
  if (!is_shareable(torrent)) return std::nullopt;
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
    if (const auto known = known_hash(piece)) {
      torrent.piece_hashes[piece] = *known;
      return;
    }
    buffers[worker].resize(torrent.size_of(piece));
    if (const auto wrong = read_piece(shelf, torrent.chunks_of(piece), buffers[worker])) {
      fail(ErrorCode::usage, "{} changed while it was being read; publish once the build is finished",
           to_utf8(build[shelf.file_of(*wrong)].path));
    }
    torrent.piece_hashes[piece] = sha1(buffers[worker]);
  });
  return store(writer, torrent, release.id);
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

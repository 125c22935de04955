#include "protocol/torrent.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <unordered_map>

#include "protocol/layout.pb.h"
#include "protocol/names.h"
#include "protocol/seal.h"
#include "protocol/wire.h"

namespace shoal {
namespace {

constexpr std::string_view kWhat = "torrent";

std::string bencoded(std::string_view text) {
  return fmt::format("{}:", text.size()).append(text);
}

std::string joined(std::span<const Sha1> hashes) {
  return {reinterpret_cast<const char*>(hashes.data()), hashes.size_bytes()};
}

std::string info_dictionary(const Torrent& torrent) {
  return fmt::format("d6:lengthi{}e4:name{}12:piece lengthi{}e6:pieces", torrent.size, bencoded(torrent.name),
                     kPieceSize) +
         bencoded(joined(torrent.piece_hashes)) + "e";
}

// Adds chunks to pieces, a batch at a time.
class PieceFiller {
 public:
  explicit PieceFiller(Torrent& torrent) : torrent_(torrent) {}

  void add(std::span<const uint32_t> chunks, uint64_t size) {
    if (torrent_.piece_ends.empty() || filled_ + size > kPieceSize) {
      torrent_.piece_ends.emplace_back();
      filled_ = 0;
    }
    filled_ += size;
    torrent_.chunks.insert(torrent_.chunks.end(), chunks.begin(), chunks.end());
    torrent_.piece_ends.back() = static_cast<uint32_t>(torrent_.chunks.size());
    torrent_.size = uint64_t{torrent_.piece_count() - 1} * kPieceSize + filled_;
  }

  void end_piece() { filled_ = kPieceSize; }

 private:
  Torrent& torrent_;
  uint64_t filled_ = 0;
};

Torrent lay_out_objects(std::vector<ObjectRef> objects, bool aligned) {
  Torrent torrent{.objects = std::move(objects), .aligned = aligned};
  PieceFiller filler(torrent);
  for (const Part& part : slice_parts(torrent)) {
    filler.add(std::array{static_cast<uint32_t>(torrent.slices.size())}, part.extent.size);
    if (aligned) filler.end_piece();
    torrent.slices.push_back({{}, static_cast<uint32_t>(part.extent.size)});
  }
  if (aligned) torrent.size = uint64_t{torrent.piece_count()} * kPieceSize;
  return torrent;
}

Torrent decode_slices(const wire::Torrent& message) {
  std::vector<ObjectRef> objects;
  uint64_t size = 0;
  for (const auto& object : message.objects()) size += objects.emplace_back(from_wire(object)).size;
  require_valid(size <= message.size(), kWhat);
  Torrent torrent = lay_out_objects(std::move(objects), message.aligned());
  require_valid(torrent.size == message.size(), kWhat);
  require_valid(column_length(kWhat, message.slice_ids()) == torrent.slices.size(), kWhat);
  auto slice = torrent.slices.begin();
  for (const std::string& id : message.slice_ids()) slice++->id = Hash::from_raw(id);
  return torrent;
}

Torrent decode_release_pieces(const wire::Torrent& message) {
  Torrent torrent{.size = message.size(), .sealed = message.sealed()};
  column_length(kWhat, message.run_starts(), message.run_lengths());
  for (int row = 0; row < message.run_starts_size(); ++row) {
    const uint32_t first = message.run_starts(row);
    const uint32_t length = message.run_lengths(row);
    require_valid(std::max<uint64_t>(first, torrent.chunks.size()) + length <= limits::kChunks, kWhat);
    for (uint32_t chunk = first; chunk < first + length; ++chunk) torrent.chunks.push_back(chunk);
  }
  uint64_t end = 0;
  for (const uint32_t count : message.piece_chunk_counts()) {
    end += count;
    require_valid(count > 0 && end <= torrent.chunks.size(), kWhat);
    torrent.piece_ends.push_back(static_cast<uint32_t>(end));
  }
  require_valid(end == torrent.chunks.size(), kWhat);
  return torrent;
}

}  // namespace

std::span<const uint32_t> Torrent::chunks_of(uint32_t piece) const {
  const uint32_t first = piece == 0 ? 0 : piece_ends[piece - 1];
  return std::span(chunks).subspan(first, piece_ends[piece] - first);
}

uint32_t Torrent::size_of(uint32_t piece) const {
  return static_cast<uint32_t>(std::min<uint64_t>(kPieceSize, size - uint64_t{piece} * kPieceSize));
}

Torrent lay_out_release(std::span<const Chunk> chunks, std::span<const Block> blocks,
                        std::span<const Location> locations, std::span<const uint32_t> groups) {
  std::unordered_map<Hash, uint32_t> pack_ranks;
  std::vector<uint64_t> block_ranks(blocks.size());
  for (const Location& location : locations) {
    const Part& stored = blocks[location.block].stored;
    const uint64_t pack = pack_ranks.try_emplace(stored.object.id, pack_ranks.size()).first->second;
    block_ranks[location.block] = pack * limits::kObjectSize + stored.extent.offset;
  }
  const auto block_of = [&](uint32_t chunk) { return block_ranks[locations[chunk].block]; };
  const auto group_of = [&](uint32_t chunk) { return groups.empty() ? 0 : groups[locations[chunk].block]; };
  const auto place_of = [&](uint32_t chunk) {
    return std::tuple(group_of(chunk), block_of(chunk), locations[chunk].offset);
  };
  std::vector<uint32_t> order(chunks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, place_of);
  order.erase(std::unique(order.begin(), order.end(),
                          [&](uint32_t a, uint32_t b) { return place_of(a) == place_of(b); }),
              order.end());

  Torrent torrent;
  PieceFiller filler(torrent);
  for (size_t first = 0, end = 0; first < order.size(); first = end) {
    uint64_t size = 0;
    while (end < order.size() && block_of(order[end]) == block_of(order[first]))
      size += chunks[order[end++]].size;
    if (first > 0 && group_of(order[first]) != group_of(order[first - 1])) filler.end_piece();
    filler.add(std::span(order).subspan(first, end - first), size);
  }
  return torrent;
}

std::vector<Part> slice_parts(const Torrent& torrent) {
  std::vector<Part> parts;
  uint64_t streamed = 0;
  for (const ObjectRef& object : torrent.objects) {
    if (torrent.aligned) streamed = 0;
    for (uint64_t offset = 0; offset < object.size; offset = parts.back().extent.end()) {
      parts.push_back({object, {offset, std::min(object.size - offset, kPieceSize - streamed % kPieceSize)}});
      streamed += parts.back().extent.size;
    }
  }
  return parts;
}

Torrent lay_out_patch(std::vector<ObjectRef> objects) {
  return lay_out_objects(std::move(objects), false);
}

Torrent lay_out_packs(std::vector<ObjectRef> packs) {
  return lay_out_objects(std::move(packs), true);
}

void toggle_piece(const Torrent& torrent, std::span<const Chunk> chunks, uint32_t piece, MutableBytes bytes) {
  if (!torrent.sealed) return;
  if (!torrent.key) fail(ErrorCode::waiting, "torrent {} needs its release's key", torrent.name);
  std::vector<Chunk> records;
  for (const uint32_t chunk : torrent.chunks_of(piece)) records.push_back(chunks[chunk]);
  toggle_piece(*torrent.key, as_bytes(records), bytes);
}

Bytes encode_torrent(const Torrent& torrent) {
  wire::Torrent message;
  message.set_name(torrent.name);
  message.set_size(torrent.size);
  message.set_aligned(torrent.aligned);
  message.set_sealed(torrent.sealed);
  message.set_piece_hashes(joined(torrent.piece_hashes));
  for (const ObjectRef& object : torrent.objects) to_wire(object, message.add_objects());
  for (const Chunk& slice : torrent.slices) message.add_slice_ids(slice.id.raw());
  if (!torrent.objects.empty()) return serialize(message);

  for (uint32_t piece = 0; piece < torrent.piece_count(); ++piece)
    message.add_piece_chunk_counts(static_cast<uint32_t>(torrent.chunks_of(piece).size()));
  for (size_t first = 0, end = 1; first < torrent.chunks.size(); first = end++) {
    while (end < torrent.chunks.size() && torrent.chunks[end] == torrent.chunks[end - 1] + 1) ++end;
    message.add_run_starts(torrent.chunks[first]);
    message.add_run_lengths(static_cast<uint32_t>(end - first));
  }
  return serialize(message);
}

Torrent decode_torrent(ByteView object) {
  const auto message = parse_message<wire::Torrent>(object, kWhat);
  const std::string& hashes = message.piece_hashes();
  const size_t count = hashes.size() / sizeof(Sha1);
  require_valid(is_channel_name(message.name()) && count > 0 && count <= limits::kPieces &&
                    hashes.size() % sizeof(Sha1) == 0 && (message.size() - 1) / kPieceSize == count - 1,
                kWhat);
  Torrent torrent = message.objects().empty() ? decode_release_pieces(message) : decode_slices(message);
  require_valid(torrent.piece_count() == count, kWhat);
  torrent.name = message.name();
  torrent.piece_hashes.resize(count);
  std::memcpy(torrent.piece_hashes.data(), hashes.data(), hashes.size());
  return torrent;
}

void check_torrent_fits(const Torrent& torrent, std::span<const Chunk> chunks) {
  std::vector<bool> named(chunks.size());
  for (uint32_t piece = 0; piece < torrent.piece_count(); ++piece) {
    uint64_t size = 0;
    for (const uint32_t chunk : torrent.chunks_of(piece)) {
      require_valid(chunk < chunks.size() && !named[chunk], kWhat);
      named[chunk] = true;
      size += chunks[chunk].size;
    }
    require_valid(size <= torrent.size_of(piece), kWhat);
  }
}

Bytes to_metainfo(const Torrent& torrent, std::span<const std::string> trackers) {
  std::string text = "d";
  if (!trackers.empty()) {
    const std::vector<std::string> ordered = order_trackers(trackers, info_hash_of(torrent));
    text += fmt::format("8:announce{}13:announce-listl", bencoded(ordered.front()));
    for (const std::string& url : ordered) text += fmt::format("l{}e", bencoded(url));
    text += "e";
  }
  return to_bytes(as_bytes(text + "4:info" + info_dictionary(torrent) + "e"));
}

InfoHash info_hash_of(const Torrent& torrent) {
  return sha1(as_bytes(info_dictionary(torrent)));
}

std::vector<std::string> order_trackers(std::span<const std::string> trackers, const InfoHash& swarm) {
  std::vector<std::string> ordered(trackers.begin(), trackers.end());
  std::ranges::sort(ordered, {}, [&](const std::string& url) {
    return sha256(as_bytes(std::string(as_text(swarm)) + url)).prefix();
  });
  return ordered;
}

}  // namespace shoal

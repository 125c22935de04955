// A release or a patch as a BitTorrent v1 torrent of one file. Each piece is whole chunks and then zeros, so
// SHA-256 ids check it, and the SHA-1 hashes are only for stock clients. All functions are pure.
#pragma once

#include "protocol/locations.h"

namespace shoal {

using InfoHash = Sha1;

inline constexpr uint32_t kPieceSize = kMiB;

struct TorrentRef {
  ObjectRef object;
  InfoHash info_hash{};
};

struct Torrent {
  std::string name;
  uint64_t size = 0;  // the last piece is not padded
  std::vector<Sha1> piece_hashes;
  // The pieces' chunks, as positions in the release's chunk list or in `slices`, and where each piece ends.
  std::vector<uint32_t> chunks;
  std::vector<uint32_t> piece_ends;

  // A patch's stream is its objects end to end, and its chunks are slices of them.
  std::vector<ObjectRef> objects;
  std::vector<Chunk> slices;

  uint32_t piece_count() const { return static_cast<uint32_t>(piece_ends.size()); }
  std::span<const uint32_t> chunks_of(uint32_t piece) const;
  uint32_t size_of(uint32_t piece) const;
};

// Both leave the hashes and the name to the caller. A release's pieces hold each distinct chunk once, in
// pack order, and never part a block. The slices of a patch have no ids yet.
Torrent lay_out_release(std::span<const Chunk> chunks, std::span<const Block> blocks,
                        std::span<const Location> locations);
Torrent lay_out_patch(std::vector<ObjectRef> objects);

// Where each slice of a patch's torrent lies.
std::vector<Part> slice_parts(std::span<const ObjectRef> objects);

Bytes encode_torrent(const Torrent& torrent);
// Throws `damaged`.
Torrent decode_torrent(ByteView object);
// Throws `damaged` unless the pieces name each of these chunks at most once, and have room for them.
void check_torrent_fits(const Torrent& torrent, std::span<const Chunk> chunks);

// The standard .torrent file, and the hash that names its swarm.
Bytes to_metainfo(const Torrent& torrent, std::span<const std::string> trackers);
InfoHash info_hash_of(const Torrent& torrent);

// The order in which to try trackers. It depends only on the swarm, so its members all meet at the first
// that works, and swarms spread over the trackers.
std::vector<std::string> order_trackers(std::span<const std::string> trackers, const InfoHash& swarm);

}  // namespace shoal

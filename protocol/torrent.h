// A release, its packs or a patch as a BitTorrent v1 torrent of one file. Each piece is whole chunks and then
// zeros, so SHA-256 ids check it, and the SHA-1 hashes are only for stock clients. All functions are pure.
#pragma once

#include "protocol/locations.h"
#include "protocol/release_key.h"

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
  bool aligned = false;  // each object starts a piece, so its hashes are the same in every such torrent

  bool sealed = false;            // each piece travels encrypted
  std::optional<ReleaseKey> key;  // for that; never encoded

  uint32_t piece_count() const { return static_cast<uint32_t>(piece_ends.size()); }
  std::span<const uint32_t> chunks_of(uint32_t piece) const;
  uint32_t size_of(uint32_t piece) const;
};

// These leave the hashes and the name to the caller, and slices have no ids yet. A release's pieces hold each
// distinct chunk once, in pack order, and never part a block or join blocks of two groups. `groups` has one
// for each block, or is empty if there is but one.
Torrent lay_out_release(std::span<const Chunk> chunks, std::span<const Block> blocks,
                        std::span<const Location> locations, std::span<const uint32_t> groups = {});
Torrent lay_out_patch(std::vector<ObjectRef> objects);
Torrent lay_out_packs(std::vector<ObjectRef> packs);

// Where each slice lies.
std::vector<Part> slice_parts(const Torrent& torrent);

// Turns a sealed torrent's piece from what its chunks hold into what travels, or back. `chunks` is the
// release's list. Throws `waiting` if the torrent has no key.
void toggle_piece(const Torrent& torrent, std::span<const Chunk> chunks, uint32_t piece, MutableBytes bytes);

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

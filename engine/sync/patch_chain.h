// Follows patch headers from the installed release to another, without any of their segments.
//
// The installed release's chunks and each patch's new ones are numbered in one pool. A new chunk's id is
// unknown until a segment makes it; until then a placeholder stands in, so the rest of the planner need not
// care.
#pragma once

#include "engine/repository/remote_release.h"
#include "protocol/patch_header.h"

namespace shoal {

// Threads may call learn() at once for different chunks; other changes need the chain to themselves.
class PatchChain {
 public:
  struct SourceChunk {
    uint64_t offset = 0;  // in the stream of the release that its patch starts from
    uint32_t chunk = 0;
  };
  struct Segment {
    size_t hop = 0;
    std::vector<PatchPiece> data;
    ChunkRun output;
    Hash output_id;
    std::vector<SourceChunk> sources;
    uint32_t codec_data = 0;
    std::optional<container::Demands> rebuild;

    bool has_data() const { return !data.empty(); }
  };
  struct Hop {
    std::vector<Bytes> codec_data;
    uint64_t old_size = 0;
    std::optional<TorrentRef> torrent;
  };

  // Nothing if no patches lead there, or if they cannot be used. Throws if the network is down.
  static std::optional<PatchChain> load(Context& context, Source& source, const RemoteRelease& remote,
                                        const Release& installed, const Release& target);

  const KeyRing& keys() const { return keys_; }  // that open the segments
  std::span<const Hop> hops() const { return hops_; }
  std::span<const Segment> segments() const { return segments_; }  // each after those that it reads from
  std::span<const Chunk> pool() const { return pool_; }
  std::span<const uint32_t> target_chunks() const { return target_chunks_; }  // as numbers in the pool
  uint32_t first_new_chunk() const { return first_new_chunk_; }
  bool is_known(uint32_t chunk) const { return known_[chunk] != 0; }
  // How many positions of the target still have a placeholder.
  size_t unknown_count() const;

  // The target's entries were checked against its signed header.
  Manifest take_entries() { return std::move(entries_); }
  // The target's chunk list as far as it is known. Nothing signed vouches for it yet.
  std::vector<Chunk> draft() const;

  void learn(uint32_t chunk, const Hash& id);
  // Takes in the signed list. Returns false if it contradicts the draft, after which the chain is of no use.
  bool learn_all(std::span<const Chunk> signed_chunks);

 private:
  void follow(const PatchHeader& header, const PatchRef& patch);

  KeyRing keys_;
  std::vector<Hop> hops_;
  std::vector<Segment> segments_;
  std::vector<Chunk> pool_;
  std::vector<uint8_t> known_;
  std::vector<uint32_t> target_chunks_;
  uint32_t first_new_chunk_ = 0;
  size_t source_count_ = 0;
  Manifest entries_;
};

}  // namespace shoal

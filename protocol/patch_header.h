// A patch's header: how to make the new manifest from the old one, and what each segment needs and makes.
// It holds the sizes of new chunks but not their ids, which a client computes. All functions are pure.
#pragma once

#include <optional>

#include "protocol/container/demands.h"
#include "protocol/object.h"
#include "protocol/release.h"

namespace shoal {

// Consecutive positions in a list of chunks.
struct ChunkRun {
  uint32_t first = 0;
  uint32_t count = 0;

  uint32_t end() const { return first + count; }
};

struct PatchPiece {
  Part part;
  Hash id;  // of its bytes, unsealed
};

uint64_t total_size(std::span<const PatchPiece> pieces);

struct PatchSegment {
  std::vector<PatchPiece> data;   // only a rebuild has more than one
  ChunkRun output;                // of the patch's new chunks
  Hash output_id;                 // of those chunks' records
  std::vector<ChunkRun> sources;  // of the old release's chunks, ascending; all others read as zeros
  uint32_t codec_data = 0;        // in the header's list
  std::optional<container::Demands> rebuild;  // set if the data is for container::rebuild()
};

struct PatchHeader {
  Bytes entry_list_delta;
  uint32_t entry_list_size = 0;
  std::vector<uint32_t> new_chunk_sizes;
  // The new release's chunk list, drawn from the old release's chunks followed by the new ones.
  std::vector<ChunkRun> runs;
  std::vector<Bytes> codec_data;  // what the segments of each group share
  // They make each new chunk once, in order. With none, the new chunks come from packs, and the patch only
  // joins the ones before and after it into a chain.
  std::vector<PatchSegment> segments;
};

// What two manifests share.
struct ManifestDifference {
  std::vector<ChunkRun> runs;        // as in PatchHeader
  std::vector<uint32_t> new_chunks;  // where each chunk that the old release lacks stands in the new one
};

// New chunks are numbered as they come, after those at the positions `first`, which are distinct and new.
ManifestDifference compare_manifests(const Manifest& old_manifest, const Manifest& new_manifest,
                                     std::span<const uint32_t> first = {});

Bytes encode_patch_header(const PatchHeader& header);
// Throws `damaged` unless every count and position in it is in range.
PatchHeader decode_patch_header(ByteView bytes, size_t old_chunk_count);

}  // namespace shoal

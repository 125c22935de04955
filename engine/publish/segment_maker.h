// Makes the segments of a patch: rebuilds inside compressed files, and deltas for all else.
#pragma once

#include "engine/local/places.h"
#include "engine/local/scratch_file.h"
#include "engine/publish/patch_scopes.h"
#include "protocol/costs.h"
#include "protocol/seal.h"
#include "store/repository_writer.h"

namespace shoal {

// A release with its bytes.
struct PatchSide {
  const Manifest& manifest;
  PlacedStream bytes;
  std::vector<uint64_t> offsets = manifest.chunk_offsets();
};

struct PatchTask {
  const PatchSide& from;
  const PatchSide& to;
  const ManifestDifference& difference;
  Effort effort;
};

struct MadeSegment {
  std::vector<uint32_t> positions;  // of its chunks in the new release
  PatchSegment segment;             // without its output's numbers, and with its data's extents in the spool
};

struct MadeSegments {
  std::vector<MadeSegment> segments;  // in any order
  std::vector<Bytes> codec_data;
  Costs costs;
};

// Proves each segment, and appends its sealed data to `spool`. The writer only names scratch files.
// Throws `disk`, `cancelled`, or `damaged` if either side cannot be read.
MadeSegments make_segments(Context& context, RepositoryWriter& writer, const KeyRing& keys,
                           const PatchTask& task, std::span<const PatchScope> scopes, ScratchFile& spool);

}  // namespace shoal

// Decides which new streams are patched from inside: those that resemble old bytes, and that this build
// compresses to the very same stream.
#pragma once

#include "protocol/container/changed_streams.h"
#include "protocol/container/donor_index.h"

namespace shoal::container {

struct OpenStream {
  std::string_view path;
  std::string name;
  Donor place;  // in the new release's stream
  uint64_t setting = 0;
  std::vector<uint32_t> donors;
  // The stream up to the end of its first wanted chunk, and the plain bytes that are enough to make that.
  uint64_t head_size = 0;
  uint64_t head_plain_size = 0;
};

struct Opening {
  DonorIndex index;
  std::vector<const ChangedStream*> origins;  // of each donor; null for stored bytes
  std::vector<OpenStream> streams;            // ascending
};

// The result borrows from `changed`. Notes in `troubles` the files whose streams cannot be made again.
Opening open_streams(const patch::Job& job, const ChangedStreams& changed, std::span<const Extent> gone,
                     const ScratchFor& scratch_for, Troubles& troubles);

}  // namespace shoal::container

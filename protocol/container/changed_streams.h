// Finds the compressed streams that differ between two releases.
#pragma once

#include "protocol/container/encoder.h"
#include "protocol/container/format.h"

namespace shoal::container {

struct ChangedStream {
  std::string_view path;
  PackedStream stream;  // with its extent in the release's stream
};

// Ascending. Each has a codec of this build, and is worth inflating for how much of it changed.
struct ChangedStreams {
  std::vector<ChangedStream> old_streams, new_streams;
};

// `gone` is the old bytes that the new release lacks. Notes in `troubles` the files that it cannot open.
ChangedStreams find_changed_streams(const patch::Job& job, std::span<const Extent> gone, Troubles& troubles);

}  // namespace shoal::container

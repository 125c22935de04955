// The bytes within a segment's matches that differ from the old ones.
#pragma once

#include "protocol/patch/script.h"

namespace shoal::patch {

// Writes what turns the matches' bytes in `predicted` into those in `truth`.
void encode_changes(std::span<const Match> matches, ByteView predicted, ByteView truth, Columns& columns);

// Applies them to `output`. Throws `damaged` if one lies outside the matches.
void decode_changes(std::span<const Match> matches, ColumnReaders& columns, MutableBytes output);

}  // namespace shoal::patch

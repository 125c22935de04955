// Brings the pointers in a segment's executables up to date.
#pragma once

#include "protocol/patch/relinks.h"
#include "protocol/patch/script.h"

namespace shoal::patch {

// `output` holds the matches' old bytes. Moves their pointers towards `truth`, and writes how.
void encode_pointers(const Script& script, std::span<const Relink> relinks, ByteView truth,
                     MutableBytes output, Columns& columns);

// Makes the same changes to `output` as encode_pointers did. Throws `damaged` if a column ends early.
void decode_pointers(const Script& script, std::span<const Relink> relinks, ColumnReaders& columns,
                     MutableBytes output);

enum class Addressing : uint8_t { absolute, relative };

// Converts the calls and operands in literal code, in place and reversibly. Those with one target are equal
// once they are absolute, so they compress better.
void convert_literal_code(const Script& script, std::span<const Relink> relinks, Addressing to,
                          MutableBytes output);

}  // namespace shoal::patch

// The data that a patch's segments share: how its executables were laid out anew.
#pragma once

#include "protocol/patch/address_map.h"
#include "protocol/patch/columns.h"
#include "protocol/patch/executable.h"

namespace shoal::patch {

inline constexpr size_t kMaxRelinks = 1024;
inline constexpr size_t kMaxMapSteps = 400'000;  // in all maps together

// An old executable and what became of its addresses in a new one.
struct Relink {
  Executable old_executable;
  AddressSpace new_space;
  AddressMap map;
};

// No relinks make no bytes.
Bytes write_relinks(std::span<const Relink> relinks, ColumnWriter& writer);

// Throws `damaged` on bad data.
std::vector<Relink> read_relinks(ByteView shared, uint64_t old_size);

}  // namespace shoal::patch

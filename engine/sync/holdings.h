// Which of a release's entries an install should hold, and what it keeps of earlier releases. All pure.
#pragma once

#include "store/inventory.h"
#include "store/retention.h"

namespace shoal {

// For each entry. A folder is needed as much as anything in it.
std::vector<Need> entry_needs(const Release& release, const GroupChoice& choice);

// `recorded`, with a stamp for each entry. If it was lost, the chosen files count as held and get no stamp.
Inventory recall_inventory(const Inventory& recorded, const Release& installed, const GroupChoice& choice);

// The chosen chunks of the `earlier` releases that `installed` does not hold, up to `limit` bytes. The first
// release is served first.
ChunkPrefixes chunks_to_retain(std::span<const Release* const> earlier, const GroupChoice& choice,
                               const Manifest& installed, const Inventory& held,
                               std::optional<uint64_t> limit);

}  // namespace shoal

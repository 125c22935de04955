// What players will download, as the studio wants to know it.
#pragma once

#include "engine/repository/remote_release.h"
#include "protocol/costs.h"

namespace shoal {

struct UpdateCosts {
  std::string from_version;
  Costs best;  // by the cheapest route
  uint64_t without_patches = 0;
  size_t patches = 0;  // on that route
};

// Keeps the troubles that cost enough to mention, and adds the files whose every byte seems to have changed.
void settle_troubles(const Manifest& from, const Manifest& to, Costs& costs);

// All throw as Source does.
uint64_t install_cost(StoredRelease& release);
// The cost of an update that uses no patch.
Costs pack_costs(const StoredRelease& from, StoredRelease& to);
// `layout` is `to`'s, with its patches.
UpdateCosts update_costs(Source& source, const StoredRelease& from, StoredRelease& to, const Layout& layout);

}  // namespace shoal

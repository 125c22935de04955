// Divides the making of a patch by group, so that a player needs no files of groups that they do not hold.
#pragma once

#include "protocol/patch_header.h"

namespace shoal {

// The new chunks of one group, and the old files that may be used to make them.
struct PatchScope {
  std::vector<uint32_t> positions;  // ascending in the new release
  // Ascending entries of the old release: all that a holder of the group has, and those worth searching.
  std::vector<uint32_t> readable, searched;
};

// Each new chunk lies in one scope. Pure.
std::vector<PatchScope> plan_patch_scopes(const Release& from, const Release& to,
                                          const ManifestDifference& difference);

}  // namespace shoal

#pragma once

#include "engine/publish/packer.h"
#include "protocol/layout.h"

namespace shoal {

// Stores a release's manifest and location pages, and returns a layout with no patches yet.
// `catalogue` holds all of the release's chunks. Throws `disk`.
Layout write_metadata(RepositoryWriter& writer, const Release& release, const Catalogue& catalogue,
                      Effort effort, const KeyRing& keys = {});

}  // namespace shoal

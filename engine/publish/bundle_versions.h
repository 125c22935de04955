// Checks the engine versions in the headers of a build's Unity bundles against its requirements.
#pragma once

#include "engine/publish/build_tree.h"

namespace shoal {

// Reads nothing unless the requirements name `unity`. Throws `usage` if a bundle is newer than every host
// that they admit, and warns of other mismatches.
void check_bundle_versions(Context& context, const BuildTree& tree, std::string_view requirements);

}  // namespace shoal

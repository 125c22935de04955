#pragma once

#include "engine/node/fill/fills.h"

namespace shoal::caching {

// Fills objects from repository folders, players' first, and passes on to the web those that no folder has a
// good copy of. Returns when the title stops.
void fill_from_folders(Surroundings& title, Fills& fills, std::span<const std::string> folders);

}  // namespace shoal::caching

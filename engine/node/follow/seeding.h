#pragma once

#include "engine/node/fill/fills.h"
#include "engine/node/follow/title_state.h"

namespace shoal::caching {

// Seeds what the cache holds of the releases that the title's channels offer. Returns when the title stops.
void seed_title(Surroundings& title, TitleState& state, Fills& fills, Swarm& swarm);

}  // namespace shoal::caching

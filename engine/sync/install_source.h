#pragma once

#include "engine/sources/open_source.h"
#include "store/state.h"

namespace shoal {

// All the places that an install knows its repository to be. As open_source().
std::unique_ptr<Source> open_install_source(Context& context, const State& state, NetworkOptions network);

}  // namespace shoal

// Finds out what a channel offers now, and never accepts less than was seen before.
#pragma once

#include "engine/sources/source.h"
#include "store/state.h"

namespace shoal {

// Reads `state.channel`, with one request if it has not changed, and brings the keys and the seen channels
// in `state` up to date. Throws `untrusted`, also for a channel that has expired, `unavailable` or
// `no_release`; `state` then still holds only what was verified.
Channel check_channel(Context& context, Source& source, State& state);

}  // namespace shoal

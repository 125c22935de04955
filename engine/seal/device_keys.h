// Which sealed releases a device can open, besides those that the channel has unlocked.
#pragma once

#include "engine/sources/source.h"
#include "store/state.h"

namespace shoal {

// `channel`, with the keys that the install got with its own releases, and any that `context` holds. Pure.
Channel with_known_keys(Channel channel, const State& state, const Context* context = nullptr);

// `offer` with its key, if that is known or if the key of a later release of the channel or the install opens
// it. Only the latter uses the network, and throws as Source does.
Offer with_key(Context& context, Source& source, const State& state, const Channel& channel, Offer offer);

}  // namespace shoal

// Tells a release that the studio gave up from one that a server has lost.
#pragma once

#include "engine/sources/source.h"
#include "protocol/channel.h"

namespace shoal {

// For when the offer's objects could not be fetched. Throws `no_release` if the repository says that it
// dropped them, and else returns. What `channel` still offers is never dropped, and costs no request.
void explain_if_dropped(Source& source, const std::optional<Channel>& channel, const Offer& offer);

}  // namespace shoal

#pragma once

#include "engine/sources/open_source.h"

namespace shoal {

// A source over the node at `host.node` alone, which gets none of the host's credentials. A call throws
// SourceFailure as soon as the node is not worth waiting for; the failure is `untrusted` if the node sent
// wrong bytes again after complaints. `context` must outlive it. Throws `usage` for a malformed URL.
std::unique_ptr<Source> open_node_source(Context& context, const NetworkOptions& host);

}  // namespace shoal

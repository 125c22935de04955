#pragma once

#include "engine/sources/open_source.h"

namespace shoal {

// A source over the node at `options.node` and an origin, which `open_origin` is called once to make.
// Objects come from the node, and from the origin while the node fails. Channels and key sets come from the
// origin, and from the node if the origin does not answer promptly. `context` must outlive it.
std::unique_ptr<Source> open_node_first(
    Context& context, NetworkOptions options,
    const std::function<std::unique_ptr<Source>(NetworkOptions)>& open_origin);

}  // namespace shoal

#pragma once

#include "engine/sources/http/mirrors.h"

namespace shoal {

// A source over the host's own `urls`, best first. If there are none, add a mirror before reading.
// It does not touch the network or libcurl until then. `context` must outlive it.
std::unique_ptr<Source> open_http_source(Context& context, std::span<const Url> urls, NetworkOptions options);

}  // namespace shoal

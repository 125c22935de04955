// A web server for one repository folder.
#pragma once

#include "engine/runtime/context.h"

namespace shoal {

class Swarm;

// Serves the repository's channels, key sets and objects, and nothing else in its folder, on context.threads
// threads. `listen_address` is "host:port", and port 0 takes a free one. Calls `on_ready` on the calling
// thread with a URL like http://127.0.0.1:43210 once clients can connect. Returns normally when
// context.cancel_requested is set. Throws `usage` if there is no such repository or the address is unusable.
// With a `swarm` it also seeds what the channels offer, and follows new publishes.
void serve_repository(Context& context, const Path& repository, const std::string& listen_address,
                      Swarm* swarm, const std::function<void(const std::string& url)>& on_ready);

}  // namespace shoal

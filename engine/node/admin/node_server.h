// A whole cache node: the cache, its web server, the dashboard and the answers to discovery.
#pragma once

#include "engine/node/node_options.h"

namespace shoal {

struct NodeServerOptions {
  NodeOptions node;
  // From admin::parse_token. If it is empty, the node keeps one of its own in the cache folder.
  std::string token;
  bool discovery = true;  // whether it answers multicast queries
  // A "host:port" on whose interfaces it does so. Empty means those that it listens on.
  std::string discovery_address;
};

// Calls `on_ready` on the calling thread with a URL like http://10.0.0.2:7462 once clients can connect, and
// serves until context.cancel_requested is set. Throws as Node's constructor does, or `usage` if it cannot
// listen.
void serve_node(Context& context, const NodeServerOptions& options,
                const std::function<void(const std::string& url)>& on_ready);

}  // namespace shoal

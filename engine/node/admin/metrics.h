// The reply to GET /metrics. docs/node.md lists them.
#pragma once

#include "engine/node/node_status.h"
#include "httpd/server.h"

namespace shoal::admin {

// Thread-safe.
httpd::Response metrics_response(const NodeStatus& status, const httpd::ServerStats& server);

}  // namespace shoal::admin

// The reply to GET /api/status. docs/node.md lists its fields.
#pragma once

#include <set>

#include "engine/node/admin/throughput.h"

namespace shoal::admin {

// Thread-safe. Only an admin gets the clients' addresses, the origins, whose paths may hold a CDN's token,
// and the texts of errors, which name those origins.
std::string format_status(const NodeStatus& status, const Rates& rates,
                          const std::set<std::string>& added_titles, bool for_admin);

}  // namespace shoal::admin

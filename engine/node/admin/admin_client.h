// The other end of a node's admin API.
#pragma once

#include <optional>

#include "engine/runtime/context.h"

namespace shoal::admin {

struct NodeAddress {
  std::string url;    // "http://" may be left out
  std::string token;  // may be empty
};

// GETs /api/NAME, or POSTs `request` there, through no proxy, and returns the reply's JSON. Throws what the
// node reports, `usage` for a malformed URL, `cancelled`, or `unavailable` if no node answers; a change may
// then have been made all the same.
std::string call_node(Context& context, const NodeAddress& node, std::string_view name,
                      std::optional<std::string> request = std::nullopt);

}  // namespace shoal::admin

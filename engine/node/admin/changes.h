// What POST /api/ACTION does.
#pragma once

#include "engine/node/admin/added_titles.h"

namespace shoal::admin {

// Carries out an action, whose `request` is JSON, and returns the JSON to reply with. It may take a while.
// Titles are looked up in `status`. One thread at a time. Throws what Node and AddedTitles throw, and has
// then changed nothing.
std::string apply_change(Context& context, Node& node, const NodeStatus& status, AddedTitles& added,
                         std::string_view action, std::string_view request);

// The JSON that reports a failure.
std::string format_failure(const Error& error);

}  // namespace shoal::admin

// What the player's commands print.
#pragma once

#include "clients/cli/arguments.h"
#include "engine/sync/client.h"

namespace shoal::cli {

std::string format_sync(const Arguments& arguments, const SyncReport& report);
std::string format_verify(const Arguments& arguments, const VerifyReport& report);
std::string format_status(const Arguments& arguments, const Status& status);
std::string format_groups(const Arguments& arguments, const Status& status);
std::string format_unpin(const Arguments& arguments, bool was_pinned);

}  // namespace shoal::cli

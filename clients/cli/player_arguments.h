// What the commands on an install share.
#pragma once

#include "clients/cli/command_line.h"
#include "engine/sync/client.h"

namespace shoal::cli {

inline constexpr const char* kHostHelp = "NAME=VERSION of the app or its engine; may be repeated";

// `to` must outlive the parse.
Command with_folder(Command command, Arguments& to);
void declare_host_options(Command& command, Arguments& to);

// Throws `usage`.
SyncOptions sync_options(const Arguments& arguments);

}  // namespace shoal::cli

// The options of every command that fetches.
#pragma once

#include "clients/cli/command_line.h"
#include "engine/sources/open_source.h"

namespace shoal::cli {

// --header, --auth-command, --ca-file, --limit and --stall-timeout.
void declare_network_options(Command& command, NetworkArguments& to);

// Throws `usage`.
NetworkOptions network_options(const NetworkArguments& arguments);

}  // namespace shoal::cli

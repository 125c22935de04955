#include "clients/cli/commands.h"

namespace shoal::cli {

void declare_tracker_commands(CommandLine& /*line*/, Arguments& /*arguments*/) {}

}  // namespace shoal::cli

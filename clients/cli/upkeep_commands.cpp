#include "clients/cli/commands.h"

namespace shoal::cli {

void declare_upkeep_commands(CommandLine&, Arguments&) {}

}  // namespace shoal::cli

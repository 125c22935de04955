#include "clients/cli/commands.h"

namespace shoal::cli {

void declare_manual_commands(CommandLine&, Arguments&) {}

}  // namespace shoal::cli

#include "clients/cli/commands.h"

namespace shoal::cli {

void declare_seal_commands(CommandLine&, Arguments&) {}

}  // namespace shoal::cli

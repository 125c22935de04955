#include "clients/cli/commands.h"

namespace shoal::cli {

void declare_play_commands(CommandLine&, Arguments&) {}

}  // namespace shoal::cli

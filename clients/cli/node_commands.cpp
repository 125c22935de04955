#include "clients/cli/commands.h"
#include "clients/cli/node_arguments.h"

namespace shoal::cli {

void declare_node_commands(CommandLine& line, Arguments& /*arguments*/) {
  declare_export_command(line);
}

}  // namespace shoal::cli

#include "clients/cli/commands.h"

namespace shoal::cli {

void declare_doctor_commands(CommandLine&, Arguments&) {}

}  // namespace shoal::cli

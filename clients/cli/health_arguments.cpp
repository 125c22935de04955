#include "clients/cli/health_arguments.h"

#include "clients/cli/command_line.h"
#include "engine/health/reporter.h"

namespace shoal::cli {

void declare_health_options(Command& command, HealthArguments& to) {
  command.text("--report", to.tracker, "A tracker's URL, to tell it anonymously how this went")
      .text("--platform", to.platform, "The platform to name in that report, such as win64")
      .text("--network", to.network, "The kind of network to name in that report, such as wifi");
}

HealthOptions health_options(const HealthArguments& arguments) {
  return {arguments.tracker, arguments.platform, arguments.network};
}

}  // namespace shoal::cli

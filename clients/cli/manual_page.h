// The man page, made from the declarations that also parse the command line.
#pragma once

#include "clients/cli/command_line.h"

namespace shoal::cli {

// shoal(1), in roff.
std::string manual_page(const CommandHelp& program);

}  // namespace shoal::cli

// Completion for every shell. The scripts in completion/ only pass words to it, so they cannot go stale.
#pragma once

#include "clients/cli/command_line.h"

namespace shoal::cli {

// A line of "word<tab>help" for each word that the last of `typed` can become. No line leaves it to the
// shell, which offers files. `typed` follows the program's name, and must not be empty.
std::string completions(const CommandHelp& program, const std::vector<std::string>& typed);

}  // namespace shoal::cli

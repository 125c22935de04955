// Turns arguments into calls of the engine.
#pragma once

#include "clients/cli/arguments.h"
#include "engine/runtime/context.h"

namespace shoal::cli {

struct Outcome {
  std::string output;
  int exit_code = 0;
};

// Runs the command that `arguments` name, and throws what the engine throws.
Outcome run_command(Context& context, const Arguments& arguments);

}  // namespace shoal::cli

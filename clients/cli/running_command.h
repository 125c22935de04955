// What read_command_output() needs from each system.
#pragma once

#include "clients/cli/process.h"

namespace shoal::cli {

// A shell with its output on a pipe. Destroying it ends the shell. One thread at a time.
class RunningCommand {
 public:
  virtual ~RunningCommand() = default;

  // Waits a moment for more. Returns false at the end.
  virtual bool read_more(std::string& text) = 0;
  // Empty while it runs.
  virtual std::optional<int> exit_code() = 0;
};

// Throws `usage` or `unavailable`.
std::unique_ptr<RunningCommand> start_command(const ShellCommand& command);

// Throws `cancelled` when the context of cancel_on_signals() is.
void check_cancelled();

}  // namespace shoal::cli

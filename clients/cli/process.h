// Signals and child processes, which belong to a program and never to the library.
#pragma once

#include <chrono>

#include "engine/runtime/context.h"

namespace shoal::cli {

// Ctrl-C and SIGTERM then cancel `context`, which must outlive the program's work. A second one ends it at
// once.
void cancel_on_signals(Context& context);

bool errors_go_to_terminal();

// Where the user's programs keep Shoal's state; it need not exist. Throws `usage` if there is no home.
Path user_state_folder();

// Runs `command` in the shell with one more environment variable, and returns what it prints.
// Throws `usage` if it fails, `unavailable` if it outlasts `patience`, and `cancelled` when the context of
// cancel_on_signals() is. The shell has then been ended, but not what it started. Thread-safe.
std::string read_command_output(const std::string& command, const std::string& variable,
                                const std::string& value, std::chrono::milliseconds patience);

// Runs a program in `folder` and returns its exit code, or 128 plus the signal that ended it.
// Throws `usage` if it cannot be started.
int run_program(const std::vector<std::string>& words, const Path& folder);

}  // namespace shoal::cli

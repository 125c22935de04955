// Signals and child processes, which belong to a program and never to the library.
#pragma once

#include <chrono>
#include <map>
#include <optional>

#include "engine/runtime/context.h"

namespace shoal::cli {

// Takes the arguments of main(), readies the console, and returns them in UTF-8.
std::vector<std::string> start_program(int count, char** words);

// Ctrl-C and SIGTERM then cancel `context`, which must outlive the program's work. A second one ends it at
// once.
void cancel_on_signals(Context& context);

bool errors_go_to_terminal();

// Where the user's programs keep Shoal's state; it need not exist. Throws `usage` if there is no home.
Path user_state_folder();

// Empty if it is not set.
std::string environment_variable(const std::string& name);

// Asks on the terminal for one line, which is not shown. Nothing if standard input is no terminal.
// Throws `cancelled`.
std::optional<std::string> ask_secret(const std::string& prompt);

struct ShellCommand {
  std::string option;  // that gave it, such as "--auth-command", for messages
  std::string text;
  std::map<std::string, std::string> variables;  // beside the inherited ones
  std::chrono::milliseconds patience{};
};

// Runs `command` in /bin/sh or cmd.exe, and returns what it prints.
// Throws `usage` if it fails, `unavailable` if it outlasts its patience, and `cancelled` when the context of
// cancel_on_signals() is. The shell has then been ended, but not what it started. Thread-safe.
std::string read_command_output(const ShellCommand& command);

// Runs a program in `folder` and returns its exit code, or 128 plus the signal that ended it.
// Throws `usage` if it cannot be started.
int run_program(const std::vector<std::string>& words, const Path& folder);

}  // namespace shoal::cli

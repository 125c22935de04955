#include <algorithm>
#include <iostream>

#include "clients/cli/commands.h"
#include "clients/cli/printer.h"
#include "clients/cli/process.h"
#include "clients/cli/terminal.h"

namespace shoal::cli {
namespace {

Outcome failure(const Arguments& arguments, ErrorCode code, const std::string& message) {
  std::cerr << "shoal: " << printable(message) << '\n';
  return {format_exit(arguments, static_cast<int>(code), message), static_cast<int>(code)};
}

Outcome run(Context& context, const std::vector<std::string>& words) {
  Arguments arguments;
  try {
    CommandLine line(arguments);
    declare_studio_commands(line, arguments);
    declare_key_commands(line, arguments);
    declare_seal_commands(line, arguments);
    declare_upkeep_commands(line, arguments);
    declare_doctor_commands(line, arguments);
    declare_player_commands(line, arguments);
    declare_play_commands(line, arguments);
    declare_node_commands(line, arguments);
    declare_tracker_commands(line, arguments);
    declare_manual_commands(line, arguments);
    std::vector<const char*> pointers(words.size());
    std::ranges::transform(words, pointers.begin(), [](const std::string& word) { return word.c_str(); });
    const Action action = line.parse(static_cast<int>(pointers.size()), pointers.data());
    if (arguments.threads > 0) context.threads = arguments.threads;
    context.held_keys = read_held_keys(arguments.seal);
    cancel_on_signals(context);
    const Terminal terminal(context, arguments.verbose);
    return action(context, arguments);
  } catch (const Error& error) {
    return failure(arguments, error.code(), error.what());
  } catch (const std::exception& error) {
    return failure(arguments, ErrorCode::bug,
                   fmt::format("unexpected failure: {}; please report it", error.what()));
  }
}

}  // namespace
}  // namespace shoal::cli

// NOLINTNEXTLINE(bugprone-exception-escape): only a failure to report a failure can escape
int main(int count, char** words) {
  // Static, because a signal may arrive until the very end.
  static shoal::Context context(shoal::native_file_system());
  const auto [output, exit_code] = shoal::cli::run(context, shoal::cli::start_program(count, words));
  std::cout << output << std::flush;
  return exit_code == 0 && !std::cout ? static_cast<int>(shoal::ErrorCode::disk) : exit_code;
}

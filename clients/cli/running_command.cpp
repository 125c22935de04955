#include "clients/cli/running_command.h"

#include "protocol/limits.h"

namespace shoal::cli {

std::string read_command_output(const ShellCommand& command) {
  check_cancelled();
  const std::unique_ptr<RunningCommand> child = start_command(command);
  const auto deadline = std::chrono::steady_clock::now() + command.patience;
  std::string output;
  for (bool is_open = true; is_open || !child->exit_code();) {
    check_cancelled();
    if (std::chrono::steady_clock::now() > deadline) {
      fail(ErrorCode::unavailable, "{} did not finish in {:g} s; run it by hand to see why", command.option,
           std::chrono::duration<double>(command.patience).count());
    }
    if (!is_open) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    is_open = is_open && child->read_more(output);
    if (output.size() >= limits::kMetaSize) {
      fail(ErrorCode::usage, "{} printed {} bytes or more; it should print a few lines at most",
           command.option, limits::kMetaSize);
    }
  }
  // Ctrl-C reaches the command too, which is then not to blame.
  check_cancelled();
  const int code = child->exit_code().value_or(0);
  if (code != 0)
    fail(ErrorCode::usage, "{} ended with exit code {}; run it by hand to see why", command.option, code);
  return output;
}

}  // namespace shoal::cli

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <system_error>

#include "clients/cli/running_command.h"

namespace shoal::cli {
namespace {

constexpr int kPollMilliseconds = 20;

std::atomic<Context*> signalled_context{nullptr};
std::atomic<pid_t> running_game{0};

void on_signal(int number) {
  if (const pid_t game = running_game) {
    // The terminal sends Ctrl-C to the game itself. Either way the lease lasts until the game ends.
    if (number != SIGINT) ::kill(game, number);
  } else if (signalled_context.load()->cancel_requested.exchange(true)) {
    ::_exit(static_cast<int>(ErrorCode::cancelled));
  }
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

class Spawner {
 public:
  Spawner() { ::posix_spawn_file_actions_init(&actions); }
  Spawner(const Spawner&) = delete;
  Spawner& operator=(const Spawner&) = delete;
  ~Spawner() { ::posix_spawn_file_actions_destroy(&actions); }

  pid_t start(std::vector<std::string> words, char* const* environment) {
    pid_t child = 0;
    if (const int error = ::posix_spawnp(&child, words.front().c_str(), &actions, nullptr,
                                         pointers_to(words).data(), environment)) {
      fail(ErrorCode::usage, "cannot start {}: {}; check its path, which is relative to the game's folder",
           words.front(), std::generic_category().message(error));
    }
    return child;
  }

  posix_spawn_file_actions_t actions{};
};

int exit_code_of(int status) {
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int wait_for(pid_t child) {
  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return exit_code_of(status);
}

// Ends its process, unless that has been seen to end. The process stays in our group, so that it can ask
// for a password on the terminal.
class Child {
 public:
  explicit Child(pid_t id) : id_(id) {}
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  ~Child() {
    if (exit_code()) return;
    ::kill(id_, SIGKILL);
    wait_for(id_);
  }

  // Empty while it runs.
  std::optional<int> exit_code() {
    int status = 0;
    if (!code_ && ::waitpid(id_, &status, WNOHANG) != 0) code_ = exit_code_of(status);
    return code_;
  }

 private:
  const pid_t id_;
  std::optional<int> code_;
};

// Waits a moment for more. Returns false at the end.
bool read_more(int descriptor, std::string& text) {
  pollfd waiting{.fd = descriptor, .events = POLLIN, .revents = 0};
  if (::poll(&waiting, 1, kPollMilliseconds) <= 0) return true;
  std::array<char, 4096> buffer{};
  const ssize_t count = ::read(descriptor, buffer.data(), buffer.size());
  if (count > 0) text.append(buffer.data(), static_cast<size_t>(count));
  return count > 0;
}

using Stream = std::unique_ptr<FILE, int (*)(FILE*)>;

class PosixCommand final : public RunningCommand {
 public:
  PosixCommand(pid_t id, Stream output) : output_(std::move(output)), child_(id) {}

  bool read_more(std::string& text) override { return cli::read_more(::fileno(output_.get()), text); }
  std::optional<int> exit_code() override { return child_.exit_code(); }

 private:
  Stream output_;
  Child child_;
};

}  // namespace

void check_cancelled() {
  if (const Context* context = signalled_context) context->check_cancelled();
}

std::vector<std::string> start_program(int count, char** words) {
  return {words, words + count};
}

void cancel_on_signals(Context& context) {
  signalled_context = &context;
  struct sigaction action {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGINT, SIGTERM}) ::sigaction(number, &action, nullptr);
  // These become errors of the call that caused them. A handler, unlike SIG_IGN, is not passed on to
  // children.
  action.sa_handler = [](int) {};
  for (const int number : {SIGPIPE, SIGXFSZ}) ::sigaction(number, &action, nullptr);
}

std::string environment_variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): nothing changes them
  return value == nullptr ? "" : value;
}

Path user_state_folder() {
  if (const std::string state = environment_variable("XDG_STATE_HOME"); state.starts_with('/'))
    return Path(state) / "shoal";
  if (const std::string home = environment_variable("HOME"); home.starts_with('/'))
    return Path(home) / ".local/state/shoal";
  fail(ErrorCode::usage, "there is no home folder to count uploads in; set XDG_STATE_HOME");
}

bool errors_go_to_terminal() {
  return ::isatty(STDERR_FILENO) == 1;
}

std::optional<std::string> ask_secret(const std::string& prompt) {
  termios usual{};
  if (::tcgetattr(STDIN_FILENO, &usual) != 0) return std::nullopt;
  termios silent = usual;
  silent.c_lflag &= ~static_cast<tcflag_t>(ECHO);
  ::tcsetattr(STDIN_FILENO, TCSAFLUSH, &silent);
  const std::unique_ptr<termios, void (*)(termios*)> restore(&usual, [](termios* mode) {
    ::tcsetattr(STDIN_FILENO, TCSANOW, mode);
    std::fputs("\n", stderr);
  });
  std::fputs(prompt.c_str(), stderr);
  std::string line;
  while (!line.ends_with('\n') && read_more(STDIN_FILENO, line)) check_cancelled();
  return line.substr(0, line.find('\n'));
}

std::unique_ptr<RunningCommand> start_command(const ShellCommand& command) {
  std::vector<std::string> environment;
  for (const auto& [name, value] : command.variables)
    environment.push_back(fmt::format("{}={}", name, value));
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string entry = *inherited;
    if (!command.variables.contains(entry.substr(0, entry.find('=')))) environment.push_back(entry);
  }
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
    fail(ErrorCode::unavailable, "cannot run {}: {}; raise the limit on open files", command.option,
         std::generic_category().message(errno));
  }
  Stream from_child(::fdopen(ends[0], "r"), std::fclose);
  const Stream to_parent(::fdopen(ends[1], "w"), std::fclose);
  if (!from_child || !to_parent) throw std::bad_alloc();

  Spawner spawner;
  ::posix_spawn_file_actions_adddup2(&spawner.actions, ends[1], STDOUT_FILENO);
  return std::make_unique<PosixCommand>(
      spawner.start({"/bin/sh", "-c", command.text}, pointers_to(environment).data()), std::move(from_child));
}

int run_program(const std::vector<std::string>& words, const Path& folder) {
  Spawner spawner;
  ::posix_spawn_file_actions_addchdir_np(&spawner.actions, folder.c_str());
  running_game = spawner.start(words, environ);
  const int code = wait_for(running_game);
  running_game = 0;
  return code;
}

}  // namespace shoal::cli

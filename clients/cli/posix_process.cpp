#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

#include "clients/cli/process.h"
#include "protocol/limits.h"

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

void check_cancelled() {
  if (const Context* context = signalled_context) context->check_cancelled();
}

}  // namespace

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

Path user_state_folder() {
  // NOLINTBEGIN(concurrency-mt-unsafe): nothing changes the environment
  if (const char* state = std::getenv("XDG_STATE_HOME"); state != nullptr && *state == '/')
    return Path(state) / "shoal";
  if (const char* home = std::getenv("HOME"); home != nullptr && *home == '/')
    return Path(home) / ".local/state/shoal";
  // NOLINTEND(concurrency-mt-unsafe)
  fail(ErrorCode::usage, "there is no home folder to count uploads in; set XDG_STATE_HOME");
}

bool errors_go_to_terminal() {
  return ::isatty(STDERR_FILENO) == 1;
}

std::string read_command_output(const std::string& command, const std::string& variable,
                                const std::string& value, std::chrono::milliseconds patience) {
  check_cancelled();
  std::vector<std::string> environment{variable + "=" + value};
  for (char** inherited = environ; *inherited != nullptr; ++inherited) {
    if (!std::string_view(*inherited).starts_with(variable + "=")) environment.emplace_back(*inherited);
  }
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) {
    fail(ErrorCode::unavailable, "cannot run --auth-command: {}; raise the limit on open files",
         std::generic_category().message(errno));
  }
  using Stream = std::unique_ptr<FILE, int (*)(FILE*)>;
  const Stream from_child(::fdopen(ends[0], "r"), std::fclose);
  Stream to_parent(::fdopen(ends[1], "w"), std::fclose);
  if (!from_child || !to_parent) throw std::bad_alloc();

  Spawner spawner;
  ::posix_spawn_file_actions_adddup2(&spawner.actions, ends[1], STDOUT_FILENO);
  Child child(spawner.start({"/bin/sh", "-c", command}, pointers_to(environment).data()));
  to_parent.reset();
  const auto deadline = std::chrono::steady_clock::now() + patience;
  std::string output;
  for (bool is_open = true; is_open || !child.exit_code();) {
    check_cancelled();
    if (std::chrono::steady_clock::now() > deadline) {
      fail(ErrorCode::unavailable, "--auth-command did not finish in {:g} s; run it by hand to see why",
           std::chrono::duration<double>(patience).count());
    }
    if (!is_open) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    is_open = is_open && read_more(ends[0], output);
    if (output.size() >= limits::kMetaSize) {
      fail(ErrorCode::usage, "--auth-command printed {} bytes or more; it should print a few headers",
           limits::kMetaSize);
    }
  }
  // Ctrl-C reaches the command too, which is then not to blame.
  check_cancelled();
  const int code = child.exit_code().value_or(0);
  if (code != 0)
    fail(ErrorCode::usage, "--auth-command ended with exit code {}; run it by hand to see why", code);
  return output;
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

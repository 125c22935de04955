// Ctrl-C and child processes on Windows.
#include <mutex>

#include "clients/cli/running_command.h"
#include "store/files.h"
#include "store/windows_handle.h"

namespace shoal::cli {
namespace {

using windows::Handle;
using windows::widen;

constexpr DWORD kPollMilliseconds = 5;
constexpr DWORD kNeedsElevation = 740;  // an error that MinGW has no name for

std::atomic<Context*> signalled_context{nullptr};
std::atomic<bool> game_is_running{false};

BOOL WINAPI on_console_event(DWORD event) {
  const bool is_key = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
  // The console tells the game itself, and the lease lasts until the game ends.
  if (!game_is_running && signalled_context.load()->cancel_requested.exchange(true) && is_key)
    ::TerminateProcess(::GetCurrentProcess(), static_cast<UINT>(ErrorCode::cancelled));
  // When the window closes, Windows ends the process as soon as this returns, or after a few seconds.
  if (!is_key) ::Sleep(INFINITE);
  return TRUE;
}

// So that a program's C library splits the command line into the same words.
std::wstring as_argument(const std::wstring& word) {
  if (!word.empty() && word.find_first_of(L" \t\n\v\"&|<>^()") == word.npos) return word;
  std::wstring text = L"\"";
  size_t backslashes = 0;
  for (const wchar_t letter : word) {
    if (letter == L'"') text.append(backslashes + 1, L'\\');
    backslashes = letter == L'\\' ? backslashes + 1 : 0;
    text += letter;
  }
  return text.append(backslashes, L'\\') + L'"';
}

// Strings end to end, and an empty one after them.
std::wstring environment_with(const std::map<std::string, std::string>& variables) {
  std::wstring block;
  for (const auto& [name, value] : variables) block += widen(fmt::format("{}={}", name, value)) + L'\0';
  const std::unique_ptr<wchar_t, decltype(&::FreeEnvironmentStringsW)> inherited(::GetEnvironmentStringsW(),
                                                                                 ::FreeEnvironmentStringsW);
  for (const wchar_t* next = inherited.get(); *next != L'\0';) {
    const std::wstring_view entry = next;
    next += entry.size() + 1;
    if (!variables.contains(windows::narrow(entry.substr(0, entry.find(L'='))))) block.append(entry) += L'\0';
  }
  return block;
}

struct Launch {
  std::wstring program;
  std::wstring command_line;
  Path folder;
  std::map<std::string, std::string> variables;
  Handle output{nullptr};  // in place of the standard output
};

class Child {
 public:
  explicit Child(Launch launch) {
    STARTUPINFOW streams{.cb = sizeof streams,
                         .dwFlags = STARTF_USESTDHANDLES,
                         .hStdInput = ::GetStdHandle(STD_INPUT_HANDLE),
                         .hStdOutput = ::GetStdHandle(STD_OUTPUT_HANDLE),
                         .hStdError = ::GetStdHandle(STD_ERROR_HANDLE)};
    std::wstring environment = environment_with(launch.variables);
    // A child inherits every handle that allows it, so the pipe is open to this one alone.
    static std::mutex starting;
    const std::lock_guard lock(starting);
    const Handle output = std::move(launch.output);
    if (output.is_open()) {
      ::SetHandleInformation(output.get(), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
      streams.hStdOutput = output.get();
    }
    PROCESS_INFORMATION started{};
    if (::CreateProcessW(launch.program.c_str(), launch.command_line.data(), nullptr, nullptr, TRUE,
                         CREATE_UNICODE_ENVIRONMENT, environment.data(),
                         launch.folder.empty() ? nullptr : launch.folder.c_str(), &streams, &started) == 0) {
      const DWORD error = ::GetLastError();
      if (error == kNeedsElevation) {
        fail(ErrorCode::disk, "{} needs an administrator's rights; run this command as an administrator",
             to_utf8(launch.program));
      }
      const std::string cause = windows::describe_error(error);
      fail(ErrorCode::usage, "cannot start {}: {}; check its path, which is relative to the game's folder",
           to_utf8(launch.program), cause);
    }
    ::CloseHandle(started.hThread);
    process_ = Handle(started.hProcess);
  }

  // Empty if it still runs after the wait.
  std::optional<int> exit_code(DWORD wait_ms) const {
    DWORD code = 0;
    if (::WaitForSingleObject(process_.get(), wait_ms) != WAIT_OBJECT_0) return std::nullopt;
    ::GetExitCodeProcess(process_.get(), &code);
    return static_cast<int>(code);
  }

  void end() const { ::TerminateProcess(process_.get(), 1); }

 private:
  Handle process_;
};

class WindowsCommand final : public RunningCommand {
 public:
  WindowsCommand(Launch launch, Handle output) : output_(std::move(output)), child_(std::move(launch)) {}
  ~WindowsCommand() override { child_.end(); }

  // A pipe without a name cannot be read with a time limit.
  bool read_more(std::string& text) override {
    DWORD count = 0;
    if (::PeekNamedPipe(output_.get(), nullptr, 0, nullptr, &count, nullptr) == 0) return false;
    if (count == 0) {
      ::Sleep(kPollMilliseconds);
      return true;
    }
    std::array<char, 4096> buffer{};
    if (::ReadFile(output_.get(), buffer.data(), DWORD{buffer.size()}, &count, nullptr) == 0) return false;
    text.append(buffer.data(), count);
    return true;
  }

  std::optional<int> exit_code() override { return child_.exit_code(0); }

 private:
  Handle output_;
  Child child_;
};

// In the game's folder first, and then on the PATH. ".exe" may be left out.
std::wstring find_program(const std::string& word, const Path& folder) {
  const std::wstring in_folder = (folder / to_path(word)).make_preferred().native();
  const std::wstring search_path = widen(environment_variable("PATH"));
  for (const std::wstring& name : {in_folder, widen(word)}) {
    std::wstring found = windows::read_text([&](wchar_t* to, DWORD room) {
      return ::SearchPathW(search_path.c_str(), name.c_str(), L".exe", room, to, nullptr);
    });
    if (!found.empty()) return found;
    if (word.find_first_of("/\\") != word.npos) break;
  }
  return in_folder;
}

}  // namespace

void check_cancelled() {
  if (const Context* context = signalled_context) context->check_cancelled();
}

void cancel_on_signals(Context& context) {
  signalled_context = &context;
  ::SetConsoleCtrlHandler(on_console_event, TRUE);
}

std::unique_ptr<RunningCommand> start_command(const ShellCommand& command) {
  HANDLE from_child = nullptr;
  HANDLE to_parent = nullptr;
  if (::CreatePipe(&from_child, &to_parent, nullptr, 0) == 0) throw std::bad_alloc();
  const std::wstring shell =
      windows::read_text([](wchar_t* to, DWORD room) { return ::GetSystemDirectoryW(to, room); }) +
      L"\\cmd.exe";
  // With /s, the shell takes off the outer quotes and leaves the rest as it was typed.
  return std::make_unique<WindowsCommand>(
      Launch{.program = shell,
             .command_line = as_argument(shell) + L" /d /s /c \"" + widen(command.text) + L'"',
             .variables = command.variables,
             .output = Handle(to_parent)},
      Handle(from_child));
}

int run_program(const std::vector<std::string>& words, const Path& folder) {
  Launch launch{.program = find_program(words.front(), native_file_system().resolve(folder)),
                .folder = folder};
  launch.command_line = as_argument(launch.program);
  for (size_t i = 1; i < words.size(); ++i) launch.command_line += L' ' + as_argument(widen(words[i]));
  const Child game(std::move(launch));
  game_is_running = true;
  const int code = game.exit_code(INFINITE).value_or(1);
  game_is_running = false;
  return code == static_cast<int>(STATUS_CONTROL_C_EXIT) ? static_cast<int>(ErrorCode::cancelled) : code;
}

}  // namespace shoal::cli

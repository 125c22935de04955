// The program's own side of process.h on Windows: arguments, environment and console.
#include "store/windows_handle.h"

#include <fcntl.h>
#include <io.h>
#include <shellapi.h>

#include <cstdio>

#include "clients/cli/running_command.h"

namespace shoal::cli {
namespace {

// Changes a mode of the console for as long as it lives. The shell gets the console back as it was.
class ConsoleMode {
 public:
  ConsoleMode(DWORD stream, DWORD add, DWORD drop) : console_(::GetStdHandle(stream)) {
    is_set_ =
        ::GetConsoleMode(console_, &usual_) != 0 && ::SetConsoleMode(console_, (usual_ | add) & ~drop) != 0;
  }
  ConsoleMode(const ConsoleMode&) = delete;
  ConsoleMode& operator=(const ConsoleMode&) = delete;
  ~ConsoleMode() {
    if (is_set_) ::SetConsoleMode(console_, usual_);
  }

  bool is_set() const { return is_set_; }
  HANDLE console() const { return console_; }

 private:
  HANDLE console_;
  DWORD usual_ = 0;
  bool is_set_;
};

struct Utf8Output {
  Utf8Output() { ::SetConsoleOutputCP(CP_UTF8); }
  ~Utf8Output() { ::SetConsoleOutputCP(usual); }

  const UINT usual = ::GetConsoleOutputCP();
};

}  // namespace

// The arguments of main() have lost whatever the local code page lacks.
std::vector<std::string> start_program(int /*count*/, char** /*words*/) {
  static const Utf8Output utf8;
  for (FILE* stream : {stdout, stderr}) ::_setmode(::_fileno(stream), _O_BINARY);
  static_cast<void>(std::setvbuf(stderr, nullptr, _IONBF, 0));  // Windows buffers it if it is redirected
  int count = 0;
  wchar_t** const wide = ::CommandLineToArgvW(::GetCommandLineW(), &count);
  const std::unique_ptr<void, decltype(&::LocalFree)> owner(wide, ::LocalFree);
  std::vector<std::string> words(static_cast<size_t>(count));
  std::transform(wide, wide + count, words.begin(), windows::narrow);
  return words;
}

std::string environment_variable(const std::string& name) {
  return windows::narrow(windows::read_text([&](wchar_t* to, DWORD room) {
    return ::GetEnvironmentVariableW(windows::widen(name).c_str(), to, room);
  }));
}

Path user_state_folder() {
  const std::string local = environment_variable("LOCALAPPDATA");
  if (local.empty()) fail(ErrorCode::usage, "there is no home folder to count uploads in; set LOCALAPPDATA");
  return Path(windows::widen(local)) / "Shoal";
}

// A console that knows no escape sequences gets plain lines.
bool errors_go_to_terminal() {
  static const ConsoleMode escapes(STD_ERROR_HANDLE,
                                   ENABLE_PROCESSED_OUTPUT | ENABLE_VIRTUAL_TERMINAL_PROCESSING, 0);
  return escapes.is_set();
}

std::optional<std::string> ask_secret(const std::string& prompt) {
  const ConsoleMode silent(STD_INPUT_HANDLE, ENABLE_LINE_INPUT | ENABLE_PROCESSED_INPUT, ENABLE_ECHO_INPUT);
  if (!silent.is_set()) return std::nullopt;
  static_cast<void>(std::fputs(prompt.c_str(), stderr));
  std::array<wchar_t, 1024> line{};
  DWORD size = 0;
  ::ReadConsoleW(silent.console(), line.data(), DWORD{line.size()}, &size, nullptr);
  static_cast<void>(std::fputs("\n", stderr));
  // Ctrl-C ends the read before its handler has run.
  if (size == 0) fail(ErrorCode::cancelled, "cancelled");
  const std::string text = windows::narrow({line.data(), size});
  return text.substr(0, text.find_first_of("\r\n"));
}

}  // namespace shoal::cli

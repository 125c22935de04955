#include "clients/cli/terminal.h"

#include "clients/cli/process.h"

namespace shoal::cli {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kRedrawInterval{100};
constexpr unsigned kRedrawsForEachLogLine = 50;
constexpr size_t kBarWidth = 20;

std::string_view name_of(Phase phase) {
  constexpr std::array<std::string_view, 7> kNames{"",        "checking",    "packing",   "patching",
                                                   "copying", "downloading", "committing"};
  return kNames.at(static_cast<size_t>(phase));
}

std::string format_duration(uint64_t seconds) {
  if (seconds >= 3600) return fmt::format("{}h {:02}m", seconds / 3600, seconds / 60 % 60);
  return fmt::format("{}:{:02}", seconds / 60, seconds % 60);
}

// A log that cannot be written must not fail an update.
void put(const std::string& text) {
  static_cast<void>(std::fputs(text.c_str(), stderr));
}

}  // namespace

Terminal::Terminal(Context& context, bool verbose) : context_(context), watcher_([this] { watch(); }) {
  context.log_sink = [this, verbose](LogLevel level, const std::string& line) {
    if (level == LogLevel::step && !verbose) return;
    const std::lock_guard lock(mutex_);
    erase_bar();
    put(fmt::format("{}{}\n", level == LogLevel::warning ? "warning: " : "", line));
  };
}

Terminal::~Terminal() {
  context_.log_sink = nullptr;
  {
    const std::lock_guard lock(mutex_);
    finished_ = true;
    erase_bar();
  }
  finishing_.notify_all();
  watcher_.join();
}

void Terminal::erase_bar() {
  if (bar_shown_) put("\r\033[K");
  bar_shown_ = false;
}

std::string Terminal::describe_progress() {
  const Phase phase = context_.progress.phase;
  const uint64_t total = context_.progress.total;
  const uint64_t done = std::min<uint64_t>(context_.progress.done, total);
  const Clock::time_point now = Clock::now();
  if (phase != sampled_phase_) rate_ = {};
  sampled_phase_ = phase;
  rate_.note(now, done);
  if (total == 0) return std::string(name_of(phase));

  std::string line =
      fmt::format("{:<11} [{:<{}}] {} of {}", name_of(phase), std::string(kBarWidth * done / total, '#'),
                  kBarWidth, format_size(done), format_size(total));
  if (const uint64_t rate = rate_.bytes_per_second(now)) {
    line +=
        fmt::format(", {}/s, {} left", format_size(rate), format_duration((total - done + rate - 1) / rate));
  }
  return line;
}

void Terminal::watch() {
  const bool interactive = errors_go_to_terminal();
  std::unique_lock lock(mutex_);
  for (unsigned redraws = 1; !finishing_.wait_for(lock, kRedrawInterval, [&] { return finished_; });
       ++redraws) {
    const std::string line = describe_progress();
    if (line.empty()) continue;
    if (interactive) {
      // With wrapping off, a narrow window cuts the line short instead of scrolling.
      put(fmt::format("\r\033[?7l{}\033[K\033[?7h", line));
      bar_shown_ = true;
    } else if (redraws % kRedrawsForEachLogLine == 0) {
      put(line + "\n");
    }
  }
}

}  // namespace shoal::cli

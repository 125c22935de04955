// Times calls of the C library, and prints a line of JSON with seconds.
//
//   library_timings update|poll|open|steer|cancel SOURCE FOLDER TRUST [MEMORY_CAP]
//
// `open` resolves the paths on standard input. `cancel` starts the same update again and again, and cancels
// it ever later.
#include <algorithm>
#include <chrono>
#include <map>
#include <thread>
#include <utility>
#include <vector>

#include "tests/c/small_host.h"

namespace shoal::testing {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Figures = std::map<std::string, double>;

constexpr uint64_t kBrisk = 100'000'000;  // so that a block of 1 MiB ends every 10 ms
constexpr uint64_t kCrawl = 1000;
constexpr auto kStill = 400ms;
constexpr int kRounds = 5;

double seconds_since(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

shoal_progress progress_of(shoal_job* job) {
  shoal_progress progress{sizeof progress};
  shoal_job_progress(job, &progress);
  return progress;
}

void note_worst(double& worst, double seconds) {
  worst = std::max(worst, seconds);
}

struct Timings : SmallHost {
  explicit Timings(const std::vector<std::string>& words)
      : SmallHost(words.at(3)),
        game(open(words[1], words[2])),
        memory(words.size() > 4 ? std::stoull(words[4]) : 0) {
    limit(0);
  }

  void limit(uint64_t rate) {
    const shoal_limits limits{.size = sizeof limits, .memory = memory, .download_rate = rate};
    check(shoal_set_limits(engine, &limits, &error));
  }

  // A frame's worth: the job's progress, and all events.
  Figures poll() {
    shoal_job* job = update(game);
    std::vector<double> times;
    for (bool is_done = false; !is_done; std::this_thread::sleep_for(1ms)) {
      const auto start = Clock::now();
      is_done = progress_of(job).state == SHOAL_JOB_DONE;
      for (shoal_event event{sizeof event}; shoal_poll_event(engine, &event) != 0;) continue;
      times.push_back(seconds_since(start));
    }
    finish(job);
    std::ranges::sort(times);
    return {{"poll", times[times.size() * 99 / 100]}};
  }

  Figures open_and_resolve() {
    std::vector<std::string> paths;
    for (std::string line; std::getline(std::cin, line);) paths.push_back(line);
    auto start = Clock::now();
    shoal_job* job = nullptr;
    check(shoal_play(game, nullptr, &job, &error));
    finish(job);
    Figures figures{{"open", seconds_since(start)}};
    shoal_file file;
    start = Clock::now();
    for (const std::string& path : paths) check(shoal_resolve(game, path.c_str(), &file, &job, &error));
    figures["resolve"] = seconds_since(start) / static_cast<double>(paths.size());
    return figures;
  }

  // How long after `change` the job's progress last moves.
  template <typename Change>
  static double time_to_stop(shoal_job* job, const Change& change) {
    const auto start = Clock::now();
    uint64_t done = progress_of(job).done;
    change();
    double last = seconds_since(start);
    for (; Clock::now() < start + kStill; std::this_thread::sleep_for(1ms)) {
      if (std::exchange(done, progress_of(job).done) != done) last = seconds_since(start);
    }
    return last;
  }

  template <typename Change>
  static double time_to_move(shoal_job* job, const Change& change) {
    const auto start = Clock::now();
    const uint64_t done = progress_of(job).done;
    change();
    while (progress_of(job).done == done && progress_of(job).code == SHOAL_PENDING)
      std::this_thread::sleep_for(1ms);
    return seconds_since(start);
  }

  Figures steer() {
    limit(kBrisk);
    shoal_job* job = update(game);
    while (progress_of(job).phase != SHOAL_PHASE_DOWNLOADING && progress_of(job).code == SHOAL_PENDING)
      std::this_thread::sleep_for(1ms);
    Figures worst;
    for (int round = 0; round < kRounds; ++round) {
      std::this_thread::sleep_for(30ms);
      note_worst(worst["pause"], time_to_stop(job, [&] { shoal_job_pause(job); }));
      note_worst(worst["resume"], time_to_move(job, [&] { shoal_job_resume(job); }));
      std::this_thread::sleep_for(30ms);
      note_worst(worst["lower"], time_to_stop(job, [&] { limit(kCrawl); }));
      note_worst(worst["raise"], time_to_move(job, [&] { limit(kBrisk); }));
    }
    // Figures from a download that had ended would mean nothing.
    if (progress_of(job).phase != SHOAL_PHASE_DOWNLOADING) check(SHOAL_ERROR_USAGE);
    return worst;
  }

  Figures cancel() {
    Figures figures{{"cancel", 0}, {"cancels", 0}};
    for (auto delay = 5ms;; delay += 5ms + delay / 5) {
      shoal_job* job = update(game);
      if (shoal_job_wait(job, static_cast<uint32_t>(delay.count()), &error) != SHOAL_PENDING) {
        finish(job);
        return figures;
      }
      const auto start = Clock::now();
      shoal_job_cancel(job);
      // A commit is always finished.
      if (shoal_job_wait(job, SHOAL_FOREVER, &error) == SHOAL_OK) return figures;
      if (error.code != SHOAL_ERROR_CANCELLED) check(error.code);
      note_worst(figures["cancel"], seconds_since(start));
      ++figures["cancels"];
    }
  }

  shoal_game* const game;
  const uint64_t memory;
};

Figures measure(const std::vector<std::string>& words) {
  Timings host(words);
  if (words[0] == "poll") return host.poll();
  if (words[0] == "open") return host.open_and_resolve();
  if (words[0] == "steer") return host.steer();
  if (words[0] == "cancel") return host.cancel();
  host.finish(host.update(host.game));
  return {};
}

}  // namespace
}  // namespace shoal::testing

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape): which fails the case
  std::cout << R"({"ok": true)";
  for (const auto& [name, seconds] : shoal::testing::measure({words + 1, words + count}))
    std::cout << ", \"" << name << "\": " << seconds;
  std::cout << "}\n";
}

// An example launcher, on shoal.h and the standard library alone.
//
//   shoal_launcher TITLE_FILE FOLDER check|update|play|repair|rollback|unpin
//
// A real one compiles its title file in. `play` runs the command published with `--meta launch=COMMAND`.
#include <shoal.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <future>
#include <iostream>
#include <iterator>
#include <memory>
#include <string>

namespace {

namespace fs = std::filesystem;

constexpr const char* kHostVersions = "app=1.0";  // for releases published with --requires
constexpr auto kTimeToConfirm = std::chrono::minutes(1);
constexpr uint32_t kFrameMilliseconds = 100;

using Engine = std::unique_ptr<shoal_engine, decltype(&shoal_engine_destroy)>;
using Job = std::unique_ptr<shoal_job, decltype(&shoal_job_release)>;

std::atomic<bool> interrupted;

struct Failure {
  shoal_code code;
  std::string message;
};

void show_progress(shoal_job* job) {
  static const char* const kPhases[] = {"waiting",  "checking",    "copying",
                                        "patching", "downloading", "committing"};
  shoal_progress progress{sizeof progress};
  shoal_job_progress(job, &progress);
  if (progress.total == 0 || progress.phase >= std::ssize(kPhases)) return;
  std::cerr << kPhases[progress.phase] << ' ' << progress.done * 100 / progress.total << "%        \r";
}

// Starts a job with one of Shoal's calls, and runs it to its end. A window would make the same calls from
// its frame loop, and wait for 0 milliseconds. The results last as long as the job.
template <typename Start, typename... Arguments>
Job run(Start start, shoal_game* game, Arguments... arguments) {
  shoal_error error;
  shoal_job* started = nullptr;
  if (start(game, arguments..., &started, &error) != SHOAL_OK) throw Failure{error.code, error.message};
  Job job(started, shoal_job_release);
  shoal_code code = SHOAL_PENDING;
  while ((code = shoal_job_wait(job.get(), kFrameMilliseconds, &error)) == SHOAL_PENDING) {
    if (interrupted) shoal_job_cancel(job.get());
    show_progress(job.get());
  }
  if (code != SHOAL_OK) throw Failure{code, error.message};
  return job;
}

std::string find_meta(const shoal_pair* pairs, uint32_t count, const std::string& key) {
  for (uint32_t i = 0; i < count; ++i) {
    if (pairs[i].key == key) return pairs[i].value;
  }
  return "";
}

void tell(const Job& job) {
  const shoal_report* report = shoal_job_report(job.get());
  std::cout << "Version " << report->version << (report->staged ? " waits for the game to end" : " is ready")
            << "; " << report->files_written << " files written.\n";
}

void tell_if_fell_back(const Job& job) {
  const shoal_reload* reload = shoal_job_reload(job.get());
  if (reload->fell_back)
    std::cout << "Version " << reload->from_version << " keeps failing; back to " << reload->version << ".\n";
}

void check(shoal_game* game) {
  if (*shoal_job_status(run(shoal_read_status, game).get())->version == '\0') {
    const shoal_job_options options{.size = sizeof options, .dry_run = 1};
    const Job plan = run(shoal_update, game, &options);
    const shoal_report* report = shoal_job_report(plan.get());
    std::cout << "Version " << report->version << " can be installed: " << report->download_planned
              << " bytes.\n";
    return;
  }
  const Job job = run(shoal_check, game);
  const shoal_status* status = shoal_job_status(job.get());
  if (status->verdict == SHOAL_VERDICT_CURRENT) {
    std::cout << "Version " << status->version << " is up to date.\n";
  } else if (status->verdict == SHOAL_VERDICT_APP_TOO_OLD) {
    std::cout << "Get a newer launcher: " << status->reason << '\n';
  } else {
    std::cout << "Version " << status->offered_version << " is "
              << (status->verdict == SHOAL_VERDICT_UPDATE_REQUIRED ? "required" : "available") << ". "
              << find_meta(status->offered_meta, status->offered_meta_count, "notes") << '\n';
  }
}

void update(shoal_game* game) {
  tell(run(shoal_update, game, nullptr));
}

// Shoal refuses to play only where it must, so a failed update need not keep the player out.
void update_if_possible(shoal_game* game) {
  try {
    update(game);
  } catch (const Failure& failure) {
    if (failure.code == SHOAL_ERROR_CANCELLED) throw;
    std::cerr << "Not updated: " << failure.message << '\n';
  }
}

// Ctrl-C says nothing about the release. `status` is from std::system.
bool was_interrupted([[maybe_unused]] int status) {
#ifdef _WIN32
  return interrupted;
#else
  return WIFSIGNALED(status) ? WTERMSIG(status) == SIGINT : WEXITSTATUS(status) == 128 + SIGINT;
#endif
}

void play(shoal_game* game, const fs::path& folder) {
  update_if_possible(game);
  const shoal_play_options options{.size = sizeof options, .check_critical = 1, .share_with_children = 1};
  const Job start = run(shoal_play, game, &options);
  tell_if_fell_back(start);
  const shoal_reload* release = shoal_job_reload(start.get());
  const std::string command = find_meta(release->meta, release->meta_count, "launch");
  if (command.empty()) throw Failure{SHOAL_ERROR_USAGE, "publish the game with --meta launch=COMMAND"};

  std::cout << "Starting version " << release->version << '.' << std::endl;
  fs::current_path(folder);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): one thread calls it, with a command that the studio signed
  auto exit_status = std::async(std::launch::async, [&] { return std::system(command.c_str()); });
  const bool ended_early = exit_status.wait_for(kTimeToConfirm) == std::future_status::ready;
  if (const int status = ended_early ? exit_status.get() : 0; status != 0) {
    if (was_interrupted(status)) throw Failure{SHOAL_ERROR_CANCELLED, "the game was interrupted"};
    // This repairs the files. The third time, it goes back to the last release that was confirmed.
    tell_if_fell_back(run(shoal_report_failure, game, nullptr));
    throw Failure{SHOAL_ERROR_DAMAGED, "the game failed; its files were checked, so try again"};
  }
  shoal_error error;
  if (shoal_confirm(game, &error) != SHOAL_OK) throw Failure{error.code, error.message};
}  // The future waits here for the game to end.

void launch(const fs::path& title_file, const fs::path& folder, const std::string& action) {
  std::ifstream file(title_file, std::ios::binary);
  if (!file) throw Failure{SHOAL_ERROR_USAGE, "cannot read the title file; `shoal title` makes one"};
  const std::string trust(std::istreambuf_iterator<char>(file), {});
  const std::u8string folder_in_utf8 = folder.u8string();

  shoal_error error;
  shoal_engine* made = nullptr;
  if (shoal_engine_create(nullptr, &made, &error) != SHOAL_OK) throw Failure{error.code, error.message};
  const Engine engine(made, shoal_engine_destroy);  // which also closes the game

  const shoal_game_options options{.size = sizeof options,
                                   .folder = reinterpret_cast<const char*>(folder_in_utf8.c_str()),
                                   .trust = trust.c_str(),
                                   .host = kHostVersions};
  shoal_game* game = nullptr;
  if (shoal_game_open(made, &options, &game, &error) != SHOAL_OK) throw Failure{error.code, error.message};

  if (action == "check") return check(game);
  if (action == "update") return update(game);
  if (action == "play") return play(game, folder);
  if (action == "repair") return tell(run(shoal_repair, game, nullptr));
  if (action == "rollback") return tell(run(shoal_rollback, game, nullptr));
  if (action != "unpin") throw Failure{SHOAL_ERROR_USAGE, "there is no action '" + action + "'"};
  run(shoal_unpin, game, nullptr);  // a rollback holds until now
  update(game);
}

}  // namespace

#ifdef _WIN32
int wmain(int count, wchar_t** words) {  // main() would lose what the local code page lacks
#else
int main(int count, char** words) {
#endif
  if (count != 4) {
    std::cerr << "Usage: shoal_launcher TITLE_FILE FOLDER check|update|play|repair|rollback|unpin\n";
    return SHOAL_ERROR_USAGE;
  }
  std::signal(SIGINT, [](int) { interrupted = true; });
  try {
    launch(words[1], fs::absolute(words[2]), fs::path(words[3]).string());
    return SHOAL_OK;
  } catch (const Failure& failure) {
    std::cerr << "shoal_launcher: " << failure.message << '\n';
    return failure.code;
  } catch (const std::exception& error) {
    std::cerr << "shoal_launcher: " << error.what() << '\n';
    return SHOAL_ERROR_INTERNAL;
  }
}

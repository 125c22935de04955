// A studio's web server, and a host that uses its game through shoal.h in a real folder.
#pragma once

#include <atomic>

#include "protocol/names.h"
#include "tests/c/host_functions.h"
#include "tests/httpd/running_server.h"
#include "tests/support/fault_server.h"
#include "tests/support/grouped_game.h"

namespace shoal::testing {

struct Event {
  int32_t type = 0;
  uint64_t game_id = 0;
  uint64_t job_id = 0;
  uint64_t count = 0;
  shoal_code code = SHOAL_OK;
  std::string message;
  std::string from_version;
  std::vector<std::string> changed_paths;
};

// Every call fails the test unless the library's own succeeds. Version 1 of the build is published at first.
class Embedding : public GroupedGame {
 public:
  // At this rate a download of the build outlasts any test, and its metadata comes at once.
  static constexpr uint64_t kTrickle = 64 * kKiB;

  Embedding();
  ~Embedding();

  // Replaces the engine, and opens `game` in the folder "game".
  void start_engine(shoal_engine_options options = {});
  // Fills in the size, the folder, and whatever of the source and the trust is null.
  shoal_game* open(const std::string& name, shoal_game_options options = {});
  void set_limits(shoal_limits limits);
  // Adds a file that takes minutes at a trickle, and publishes the build.
  void publish_large(const std::string& version, const std::string& path = "large");

  // Calls `function` with the arguments, and gives the job that it starts.
  template <typename Function, typename... Args>
  shoal_job* start(Function function, Args... args) {
    shoal_job* job = nullptr;
    return started(function(args..., &job, &error), &job);
  }
  // The same, once the job has succeeded.
  template <typename Function, typename... Args>
  shoal_job* run(Function function, Args... args) {
    return succeeded(start(function, args...));
  }
  const shoal_report& update() { return *shoal_job_report(run(shoal_update, game, nullptr)); }
  const shoal_status& status() { return *shoal_job_status(run(shoal_read_status, game)); }

  shoal_code finish(shoal_job* job);
  shoal_job* succeeded(shoal_job* job);
  static shoal_progress progress(shoal_job* job);
  static void await_state(shoal_job* job, int32_t state);
  static void await_download(shoal_job* job);
  // All so far.
  std::vector<Event> events(int32_t type);

  Tree tree(const std::string& name = "game") const { return read_tree(native_file_system(), root / name); }
  void write(const Tree& items) const { write_tree(native_file_system(), root / "game", items); }
  static std::string content(const shoal_file& place);
  std::string resolved(const char* path);

  const Path root = std::filesystem::temp_directory_path() / ("shoal-c-" + random_hex(8));
  const std::string trust = studio_key().public_key().pem();
  std::atomic<bool> is_online{true};
  std::atomic<const char*> required_text{""};  // in each request, or else it is refused
  const ServedFiles no_files;
  FaultServer server;
  const std::string url = server.url() + kRepository;

  shoal_engine* engine = nullptr;
  shoal_game* game = nullptr;
  shoal_error error{};

 private:
  void answer(Call call);
  shoal_job* started(shoal_code code, shoal_job** job);

  std::vector<Event> events_;
};

inline std::string text(const char* given) {
  return given;
}

}  // namespace shoal::testing

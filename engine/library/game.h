// One install in a library, and the jobs that can be done to it.
#pragma once

#include "engine/library/library.h"
#include "protocol/seal.h"
#include "store/state.h"

namespace shoal::library {

enum class ChangeKind { update, repair, rollback, pin, groups, uninstall };

struct JobOptions {
  bool stage_only = false;
  bool dry_run = false;
  bool required_only = false;
  bool discard_changes = false;
  bool goes_first = false;
};

struct Change {
  ChangeKind kind = ChangeKind::update;
  JobOptions options;
  std::string version;                 // to pin
  std::vector<std::string> add, drop;  // group words
};

struct StartOptions {
  bool hash_everything = false;
  bool check_critical = false;
  bool share_with_children = false;
  bool counts_as_start = true;
};

// Thread-safe. Calls that return a job only start it, and throw `usage` for what is wrong already.
class Game {
 public:
  // Touches no file. Of `sync.network`, only `headers` and `sign` count. `library` must outlive it.
  Game(Library& library, Path folder, TitleFile trust, SyncOptions sync);
  // Cancels its jobs and waits for them.
  ~Game();

  // For the jobs that run from now on.
  void add_key(const ReleaseKey& key);

  JobPtr change(Change change);
  JobPtr unpin(const JobOptions& options);
  JobPtr verify(const JobOptions& options);
  JobPtr read_status(bool asks_channel);
  // With no duration, until the game is closed. Throws `usage` with peers off.
  void seed(std::optional<std::chrono::seconds> duration);

  JobPtr play(const StartOptions& options);
  // The next five need that job to have succeeded. This one gives nothing if resolve() is needed.
  std::optional<Resolved> resolve_ready(std::string_view path) const;
  // A job that `may_wait` for consent does so in place of failing.
  JobPtr resolve(std::string path, bool may_wait);
  void confirm();
  JobPtr report_failure(std::string path);
  JobPtr commit_staged();
  // Cancels the jobs above and waits for them.
  void stop_playing();
  void suspend();
  void resume();

  uint64_t id() const { return id_; }

 private:
  class ChangeWork;

  JobPtr start(JobPlan plan);
  void end_jobs(const Scheduler::Filter& filter);
  // Nothing if the folder holds no install, or one whose state is damaged.
  std::optional<State> read_state() const;
  NetworkOptions network(const std::atomic<bool>* paused) const;
  SyncOptions sync_options(Attempt& attempt, const std::optional<State>& state) const;

  HealthReporter health() const { return library_.reporting.reporter(folder_, trust_.trust.title); }
  void distrust_unless_signed(Status& status) const;

  std::shared_ptr<Play> playing() const;
  std::shared_ptr<Play> require_playing() const;
  void count_failure(std::string_view path);

  Library& library_;
  const Path folder_;
  const TitleFile trust_;
  const SyncOptions sync_;

  mutable std::mutex mutex_;
  std::shared_ptr<Play> play_;
  std::shared_ptr<const HeldKeys> keys_;
  std::mutex opening_mutex_;
  JobPtr opening_;  // the last that play() started

  const uint64_t id_;  // the last, since the library may call the game from then on
};

}  // namespace shoal::library

// Runs the jobs of all games within the host's limits.
#pragma once

#include <chrono>
#include <condition_variable>
#include <list>

#include "engine/library/lineup.h"
#include "engine/runtime/thread.h"

namespace shoal::library {

// Thread-safe. Only the calls that say so wait for a job, and an idle scheduler has no running thread.
class Scheduler {
 public:
  static constexpr size_t kMostJobs = 65'536;  // unfinished, in one lane
  using Filter = std::function<bool(const Job&)>;

  // The arguments must outlive it.
  Scheduler(FileSystem& fs, ThreadSource& threads, Events& events);
  // Cancels all jobs, and waits for its threads.
  ~Scheduler();

  // Throws `busy` if there are too many.
  JobPtr add(JobPlan plan);
  JobProgress progress(const Job& job) const;
  // Returns whether the job is done. With no timeout it waits for that.
  bool wait(const Job& job, std::optional<std::chrono::milliseconds> timeout) const;

  // These do nothing to a job that is done.
  void set_paused(Job& job, bool paused);
  void move(const JobPtr& job, size_t position);
  void consent(Job& job);
  void cancel(const JobPtr& job);
  // Returns the jobs, which may still be stopping.
  std::vector<JobPtr> cancel(const Filter& filter);

  // Throws as divide(), and then changes nothing.
  void set_limits(const Limits& limits);
  void set_metered(bool metered);
  // Waits until no job runs.
  void suspend();
  void resume();

 private:
  struct Runner {
    std::unique_ptr<Thread> thread;
    bool has_ended = false;
  };

  // Makes a change under the lock, and then has the jobs follow it.
  void change(const std::function<void()>& action);
  void steer();
  Terms terms_for(const Job& job) const;
  const Allowance& allowance_for(const Job& job) const;
  bool is_outdated(const Job& job) const;
  bool has_room_for(const Turn& turn) const;
  void begin(const Turn& turn);
  void add_runners();
  void run(Runner& runner);
  void raise(Job& job, Event event);
  void settle(const JobPtr& job, std::optional<Error> failure);
  void mark_cancelled(const JobPtr& job);
  void finish(const JobPtr& job, std::optional<Error> failure);

  FileSystem& fs_;
  ThreadSource& threads_;
  Events& events_;
  const unsigned most_workers_;

  mutable std::mutex mutex_;
  mutable std::condition_variable settled_;
  Limits limits_;
  Budget budget_;
  bool is_metered_ = false;
  bool is_suspended_ = false;
  uint64_t last_id_ = 0;
  Lanes lanes_;
  std::vector<JobPtr> running_;
  std::deque<JobPtr> ready_;  // those of them that no runner has taken yet
  size_t free_runners_ = 0;   // that will look there before they end
  std::list<Runner> runners_;
};

}  // namespace shoal::library

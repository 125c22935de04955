// A piece of background work. It can be interrupted at any time and run again, since every operation on an
// install continues from what the last one left.
#pragma once

#include <variant>

#include "engine/library/budget.h"
#include "engine/library/events.h"

namespace shoal::library {

enum class Lane {
  queue,    // one at a time, in the host's order
  play,     // what a running game waits for; before all else
  inquiry,  // beside the queue, while the play lane leaves room
};

// What a job does about the updater's lock on its game's folder, which two jobs would find busy.
enum class Claim {
  none,
  if_free,  // runs either way
  wait,
  take,                  // interrupts the holder
  take_unless_playable,  // unless that has just made the game playable, and goes on with optional groups
};

enum class Wait { none, consent, wifi };

using Result =
    std::variant<std::monostate, SyncReport, Status, VerifyReport, std::shared_ptr<const Reloaded>, Resolved>;

// What the link allows one run of a job.
struct Terms {
  bool metered = false;
  bool required_only = false;
  std::optional<uint64_t> download_limit;

  bool operator==(const Terms&) const = default;
};

// One run of a job. The work reads the first part and fills the second.
struct Attempt {
  explicit Attempt(FileSystem& fs) : context(fs) {}

  Context context;
  Terms terms;
  bool has_folder = false;
  std::atomic<bool> paused_by_host{false};
  // Fills in the ids. A job raises `playable` only once.
  std::function<void(Event)> raise;

  Result result;  // kept even if the work then throws
  Wait wait = Wait::none;
  uint64_t awaited_size = 0;
};

struct JobPlan {
  uint64_t game = 0;
  Lane lane = Lane::queue;
  Claim claim = Claim::wait;
  std::function<void(Attempt&)> work;
  bool goes_first = false;
  bool downloads = false;        // so it starts again when the terms change
  bool halts_queue = false;      // while it runs, so that it has the link and the disk to itself
  bool pauses_in_place = false;  // while nothing else needs its room, which spares it starting again
};

// The numbers are the C API's.
enum class JobState { queued, running, paused, awaits_consent, awaits_wifi, done };

struct JobProgress {
  JobState state = JobState::queued;
  Phase phase = Phase::idle;
  uint64_t done = 0;
  uint64_t total = 0;
  uint64_t awaited_size = 0;
  int position = -1;
  bool playable = false;
};

// All but the id belongs to the scheduler until `is_done` is set, and never changes afterwards.
struct Job {
  uint64_t id = 0;
  std::atomic<bool> is_done{false};
  std::optional<Error> failure;
  Result result;

  JobPlan plan;
  bool is_paused = false;
  bool is_cancelled = false;
  Wait wait = Wait::none;
  uint64_t consented_size = 0;
  bool has_consent_for_all = false;
  JobProgress last;                  // as the last run left it
  std::unique_ptr<Attempt> attempt;  // while it runs

  bool is_runnable() const { return !is_paused && !is_cancelled && wait == Wait::none; }
  bool is_stopping() const { return attempt && attempt->context.cancel_requested; }
};

using JobPtr = std::shared_ptr<Job>;

// The exception that is being handled, as an Error.
Error current_error();

}  // namespace shoal::library

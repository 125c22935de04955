#include "engine/library/scheduler.h"

#include <utility>

namespace shoal::library {
namespace {

// A plan that is made again after consent may be a little larger.
constexpr uint64_t kConsentSlack = kMiB;

Error cancellation() {
  return {ErrorCode::cancelled, "cancelled; the same job continues from what was downloaded"};
}

void set_halted(Attempt& attempt, bool halted) {
  if (attempt.context.paused.exchange(halted) && !halted) attempt.context.paused.notify_all();
}

void interrupt(Attempt& attempt) {
  attempt.context.cancel_requested = true;
  set_halted(attempt, false);
}

void note_progress(const Progress& progress, JobProgress& to) {
  to.phase = progress.phase;
  to.total = progress.total;
  to.done = std::min<uint64_t>(progress.done, to.total);
}

}  // namespace

Scheduler::Scheduler(FileSystem& fs, ThreadSource& threads, Events& events)
    : fs_(fs),
      threads_(threads),
      events_(events),
      most_workers_(Context(fs).threads),
      budget_(divide(limits_, most_workers_)) {}

Scheduler::~Scheduler() {  // NOLINT(bugprone-exception-escape): only if memory runs out
  suspend();
  cancel([](const Job&) { return true; });
  runners_.clear();
}

JobPtr Scheduler::add(JobPlan plan) {
  auto job = std::make_shared<Job>();
  job->plan = std::move(plan);
  change([&] {
    std::deque<JobPtr>& lane = lanes_.of(job->plan.lane);
    if (lane.size() >= kMostJobs) fail(ErrorCode::busy, "{} jobs are waiting; let some end first", kMostJobs);
    job->id = ++last_id_;
    lane.insert(job->plan.goes_first ? lane.begin() : lane.end(), job);
  });
  return job;
}

JobProgress Scheduler::progress(const Job& job) const {
  const std::lock_guard lock(mutex_);
  JobProgress progress = job.last;
  if (job.is_done) return progress;
  if (job.attempt) note_progress(job.attempt->context.progress, progress);
  const bool stands_still =
      !job.attempt || (job.attempt->context.paused && progress.phase != Phase::committing);
  progress.state = job.is_paused && stands_still ? JobState::paused
                   : job.attempt                 ? JobState::running
                   : job.wait == Wait::consent   ? JobState::awaits_consent
                   : job.wait == Wait::wifi      ? JobState::awaits_wifi
                                                 : JobState::queued;
  if (job.wait != Wait::consent) progress.awaited_size = 0;
  if (job.plan.lane == Lane::queue)
    progress.position =
        static_cast<int>(std::ranges::find(lanes_.queue, &job, &JobPtr::get) - lanes_.queue.begin());
  return progress;
}

bool Scheduler::wait(const Job& job, std::optional<std::chrono::milliseconds> timeout) const {
  const auto is_done = [&] { return job.is_done.load(); };
  if (timeout == std::chrono::milliseconds(0)) return is_done();
  std::unique_lock lock(mutex_);
  if (timeout) return settled_.wait_for(lock, *timeout, is_done);
  settled_.wait(lock, is_done);
  return true;
}

void Scheduler::set_paused(Job& job, bool paused) {
  change([&] { job.is_paused = paused; });
}

void Scheduler::move(const JobPtr& job, size_t position) {
  change([&] {
    std::deque<JobPtr>& queue = lanes_.queue;
    if (std::erase(queue, job) > 0)
      queue.insert(queue.begin() + static_cast<ptrdiff_t>(std::min(position, queue.size())), job);
  });
}

void Scheduler::consent(Job& job) {
  change([&] {
    if (job.wait == Wait::consent) job.consented_size = job.last.awaited_size + kConsentSlack;
    if (job.wait == Wait::wifi) job.has_consent_for_all = true;
    job.wait = Wait::none;
  });
}

void Scheduler::cancel(const JobPtr& job) {
  change([&] { mark_cancelled(job); });
}

std::vector<JobPtr> Scheduler::cancel(const Filter& filter) {
  std::vector<JobPtr> jobs;
  change([&] {
    jobs = lanes_.all();
    std::erase_if(jobs, [&](const JobPtr& job) { return !filter(*job); });
    for (const JobPtr& job : jobs) mark_cancelled(job);
  });
  return jobs;
}

void Scheduler::set_limits(const Limits& limits) {
  change([&] {
    budget_ = divide(limits, most_workers_);
    limits_ = limits;
    for (const JobPtr& job : lanes_.all()) {
      if (job->wait == Wait::consent && job->last.awaited_size <= limits.metered_size) job->wait = Wait::none;
    }
  });
}

void Scheduler::set_metered(bool metered) {
  change([&] {
    is_metered_ = metered;
    if (metered) return;
    for (const JobPtr& job : lanes_.all()) job->wait = Wait::none;
  });
}

void Scheduler::suspend() {
  change([&] { is_suspended_ = true; });
  std::unique_lock lock(mutex_);
  settled_.wait(lock, [&] { return running_.empty() || !is_suspended_; });
}

void Scheduler::resume() {
  change([&] { is_suspended_ = false; });
  settled_.notify_all();
}

void Scheduler::change(const std::function<void()>& action) {
  {
    const std::lock_guard lock(mutex_);
    action();
    steer();
  }
  events_.announce();
}

void Scheduler::steer() {
  // A job that gets no thread ends, which gives the next its turn.
  for (bool is_settled = false; !is_settled;) {
    const std::vector<Turn> turns =
        is_suspended_ ? std::vector<Turn>() : line_up(lanes_, running_, budget_.express_jobs);
    for (const JobPtr& job : running_) {
      const auto turn = std::ranges::find(turns, job, &Turn::job);
      job->attempt->paused_by_host = job->is_paused;
      if (turn == turns.end() || is_outdated(*job)) interrupt(*job->attempt);
      if (!job->is_stopping()) set_halted(*job->attempt, turn->is_halted);
    }
    for (const Turn& turn : turns) {
      if (!turn.job->attempt && has_room_for(turn)) begin(turn);
    }
    try {
      add_runners();
      is_settled = true;
    } catch (...) {
      const JobPtr job = std::move(ready_.back());
      ready_.pop_back();
      settle(job, current_error());
    }
  }
}

Terms Scheduler::terms_for(const Job& job) const {
  if (!is_metered_ || !job.plan.downloads) return {};
  if (job.has_consent_for_all) return {.metered = true};
  return {true, true, std::max(limits_.metered_size, job.consented_size)};
}

const Allowance& Scheduler::allowance_for(const Job& job) const {
  return job.plan.lane == Lane::queue ? budget_.queue : budget_.express;
}

bool Scheduler::is_outdated(const Job& job) const {
  const Attempt& attempt = *job.attempt;
  const Terms terms = terms_for(job);
  // A job that is allowed more than it has planned for loses nothing by finishing that.
  const bool is_allowed_less =
      terms.download_limit.value_or(~uint64_t{0}) < attempt.terms.download_limit.value_or(~uint64_t{0});
  return is_allowed_less || allowance_for(job) != Allowance{attempt.context.threads, attempt.context.memory};
}

// Those that are still stopping count too.
bool Scheduler::has_room_for(const Turn& turn) const {
  const JobPlan& plan = turn.job->plan;
  unsigned in_lane = 0;
  for (const JobPtr& other : running_) {
    if (turn.has_folder && other->attempt->has_folder && other->plan.game == plan.game) return false;
    if ((other->plan.lane == Lane::queue) == (plan.lane == Lane::queue)) ++in_lane;
  }
  return in_lane < (plan.lane == Lane::queue ? 1 : budget_.express_jobs);
}

void Scheduler::begin(const Turn& turn) {
  Job& job = *turn.job;
  auto attempt = std::make_unique<Attempt>(fs_);
  attempt->context.threads = allowance_for(job).workers;
  attempt->context.memory = allowance_for(job).memory;
  attempt->context.paused = turn.is_halted;
  attempt->terms = terms_for(job);
  attempt->has_folder = turn.has_folder;
  attempt->raise = [this, &job](Event event) { change([&] { raise(job, std::move(event)); }); };
  job.attempt = std::move(attempt);
  running_.push_back(turn.job);
  ready_.push_back(turn.job);
}

void Scheduler::add_runners() {
  while (free_runners_ < ready_.size()) {
    runners_.remove_if([](const Runner& runner) { return runner.has_ended || !runner.thread; });
    Runner& runner = runners_.emplace_back();
    runner.thread = threads_.start([this, &runner] { run(runner); });
    ++free_runners_;
  }
}

void Scheduler::run(Runner& runner) {
  keep_sigpipe_away();
  std::unique_lock lock(mutex_);
  while (!ready_.empty()) {
    const JobPtr job = std::move(ready_.front());
    ready_.pop_front();
    --free_runners_;
    lock.unlock();
    std::optional<Error> failure;
    try {
      job->attempt->context.check_cancelled();
      job->plan.work(*job->attempt);
    } catch (...) {
      failure = current_error();
    }
    change([&] {
      ++free_runners_;
      settle(job, std::move(failure));
    });
    lock.lock();
  }
  --free_runners_;
  runner.has_ended = true;
}

void Scheduler::raise(Job& job, Event event) {
  if (event.type == EventType::playable && std::exchange(job.last.playable, true)) return;
  event.game = job.plan.game;
  event.job = job.id;
  events_.add(std::move(event));
}

void Scheduler::settle(const JobPtr& job, std::optional<Error> failure) {
  const bool was_interrupted = job->is_stopping();
  const std::unique_ptr<Attempt> attempt = std::move(job->attempt);
  std::erase(running_, job);
  settled_.notify_all();
  note_progress(attempt->context.progress, job->last);

  const bool is_cut_short = failure && was_interrupted && failure->code() == ErrorCode::cancelled;
  if (!is_cut_short && (failure || attempt->wait == Wait::none)) {
    job->result = std::move(attempt->result);
    return finish(job, std::move(failure));
  }
  if (job->is_cancelled) return finish(job, cancellation());
  if (is_cut_short || attempt->terms != terms_for(*job)) return;
  job->wait = attempt->wait;
  job->last.awaited_size = attempt->awaited_size;
  raise(*job, {.type = job->wait == Wait::consent ? EventType::awaits_consent : EventType::awaits_wifi,
               .count = attempt->awaited_size});
}

void Scheduler::mark_cancelled(const JobPtr& job) {
  if (job->is_done) return;
  job->is_cancelled = true;
  if (!job->attempt) finish(job, cancellation());
}

void Scheduler::finish(const JobPtr& job, std::optional<Error> failure) {
  std::deque<JobPtr>& lane = lanes_.of(job->plan.lane);
  lane.erase(std::ranges::find(lane, job));
  Event event;
  if (failure) event = {.failure = failure->code(), .message = failure->what()};
  job->failure = std::move(failure);
  job->plan.work = nullptr;
  job->wait = Wait::none;
  job->last.state = JobState::done;
  job->last.awaited_size = 0;
  job->is_done = true;
  raise(*job, std::move(event));
  settled_.notify_all();
}

}  // namespace shoal::library

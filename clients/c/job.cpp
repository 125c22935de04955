// The calls on a job.
#include "clients/c/handles.h"

using namespace shoal;
using namespace shoal::c;

namespace {

static_assert(static_cast<int>(library::JobState::done) == SHOAL_JOB_DONE);

library::Scheduler& scheduler_of(shoal_job* job) {
  return job->engine.library.scheduler;
}

int32_t to_phase(Phase phase) {
  switch (phase) {
    case Phase::checking:
      return SHOAL_PHASE_CHECKING;
    case Phase::copying:
      return SHOAL_PHASE_COPYING;
    case Phase::patching:
      return SHOAL_PHASE_PATCHING;
    case Phase::downloading:
      return SHOAL_PHASE_DOWNLOADING;
    case Phase::committing:
      return SHOAL_PHASE_COMMITTING;
    default:
      return SHOAL_PHASE_IDLE;
  }
}

template <typename Kind>
const Kind* result_of(shoal_job* job) noexcept {
  const Kind* result = nullptr;
  with(job, [&] {
    if (!job->job->is_done) return;
    const std::lock_guard lock(job->mutex);
    if (!job->view) job->view = std::make_unique<View>(job->job->result);
    result = job->view->as<Kind>();
  });
  return result;
}

}  // namespace

void shoal_job_progress(shoal_job* job, shoal_progress* progress) {
  shoal_progress told{.state = SHOAL_JOB_DONE, .code = SHOAL_ERROR_USAGE, .position = -1};
  with(job, [&] {
    const library::JobProgress now = scheduler_of(job).progress(*job->job);
    told = {.state = static_cast<int32_t>(now.state),
            .phase = to_phase(now.phase),
            .code = now.state == library::JobState::done ? shoal_job_wait(job, 0, nullptr) : SHOAL_PENDING,
            .done = now.done,
            .total = now.total,
            .awaited_size = now.awaited_size,
            .position = now.position,
            .playable = now.playable};
  });
  write_sized(told, progress);
}

shoal_code shoal_job_wait(shoal_job* job, uint32_t milliseconds, shoal_error* error) {
  return guarded(error, [&]() -> shoal_code {
    const library::Job& its = *required(job, "job").job;
    const auto timeout =
        milliseconds == SHOAL_FOREVER ? std::nullopt : std::optional(std::chrono::milliseconds(milliseconds));
    if (!scheduler_of(job).wait(its, timeout)) return tell(error, SHOAL_PENDING);
    return its.failure ? tell(error, *its.failure) : SHOAL_OK;
  });
}

void shoal_job_release(shoal_job* job) {
  with(job, [&] { job->engine.jobs.free(job); });
}

uint64_t shoal_job_id(const shoal_job* job) {
  return job == nullptr ? 0 : job->job->id;
}

void shoal_job_pause(shoal_job* job) {
  with(job, [&] { scheduler_of(job).set_paused(*job->job, true); });
}

void shoal_job_resume(shoal_job* job) {
  with(job, [&] { scheduler_of(job).set_paused(*job->job, false); });
}

void shoal_job_cancel(shoal_job* job) {
  with(job, [&] { scheduler_of(job).cancel(job->job); });
}

void shoal_job_move(shoal_job* job, uint32_t position) {
  with(job, [&] { scheduler_of(job).move(job->job, position); });
}

void shoal_job_consent(shoal_job* job) {
  with(job, [&] { scheduler_of(job).consent(*job->job); });
}

const shoal_report* shoal_job_report(shoal_job* job) {
  return result_of<shoal_report>(job);
}

const shoal_status* shoal_job_status(shoal_job* job) {
  return result_of<shoal_status>(job);
}

const shoal_damage* shoal_job_damage(shoal_job* job) {
  return result_of<shoal_damage>(job);
}

const shoal_reload* shoal_job_reload(shoal_job* job) {
  return result_of<shoal_reload>(job);
}

const shoal_file* shoal_job_file(shoal_job* job) {
  return result_of<shoal_file>(job);
}

#include "engine/library/lineup.h"

#include <set>

namespace shoal::library {
namespace {

class Lineup {
 public:
  Lineup(const Lanes& lanes, std::span<const JobPtr> running, unsigned express_jobs)
      : running_(running), room_(express_jobs) {
    // Those under way come first in their lanes, so that a newcomer does not displace its like.
    for (const JobPtr& job : running) {
      if (job->plan.lane == Lane::play) add_express(job);
    }
    add_waiting(lanes.play);
    for (const JobPtr& job : running) {
      if (job->plan.lane == Lane::inquiry) add_express(job);
    }
    add_head_of(lanes.queue);
    add_waiting(lanes.inquiry);
    keep_paused_in_place();
  }

  std::vector<Turn> turns;

 private:
  bool wants_folder(const Job& job) const {
    if (job.attempt) return job.attempt->has_folder;
    switch (job.plan.claim) {
      case Claim::none:
        return false;
      case Claim::if_free:
        // Not even from a paused job, whose progress would be lost.
        return !taken_.contains(job.plan.game) &&
               !any_running(job.plan.game, [](const Job& other) { return other.attempt->has_folder; });
      case Claim::take_unless_playable:
        return !any_running(job.plan.game, [](const Job& other) { return other.last.playable; });
      default:
        return true;
    }
  }

  bool any_running(uint64_t game, bool (*test)(const Job&)) const {
    return std::ranges::any_of(running_,
                               [&](const JobPtr& job) { return job->plan.game == game && test(*job); });
  }

  void add_express(const JobPtr& job) {
    if (room_ == 0 || !job->is_runnable()) return;
    const bool has_folder = wants_folder(*job);
    if (has_folder && !taken_.insert(job->plan.game).second) return;
    if (job->plan.lane == Lane::play) played_.insert(job->plan.game);
    halts_queue_ = halts_queue_ || job->plan.halts_queue;
    turns.push_back({job, has_folder});
    --room_;
  }

  void add_waiting(const std::deque<JobPtr>& lane) {
    for (auto job = lane.begin(); job != lane.end() && room_ > 0; ++job) {
      if (!(*job)->attempt) add_express(*job);
    }
  }

  void add_head_of(const std::deque<JobPtr>& queue) {
    const auto head = std::ranges::find_if(queue, &Job::is_runnable);
    has_head_ = head != queue.end();
    if (!has_head_) return;
    // It waits for its folder rather than let the next job start for a moment. A game's own repairs take the
    // lock unannounced.
    const uint64_t game = (*head)->plan.game;
    if (!(*head)->attempt && played_.contains(game)) return;
    if (taken_.insert(game).second) turns.push_back({*head, true, halts_queue_});
  }

  void keep_paused_in_place() {
    for (const JobPtr& job : running_) {
      if (job->plan.pauses_in_place && job->is_paused && !job->is_cancelled && !has_head_ &&
          !taken_.contains(job->plan.game))
        turns.push_back({job, true, true});
    }
  }

  const std::span<const JobPtr> running_;
  unsigned room_;
  std::set<uint64_t> taken_;   // games whose folders are
  std::set<uint64_t> played_;  // games with a turn in the play lane
  bool halts_queue_ = false;
  bool has_head_ = false;
};

}  // namespace

std::vector<JobPtr> Lanes::all() const {
  std::vector<JobPtr> jobs(queue.begin(), queue.end());
  jobs.insert(jobs.end(), play.begin(), play.end());
  jobs.insert(jobs.end(), inquiry.begin(), inquiry.end());
  return jobs;
}

std::vector<Turn> line_up(const Lanes& lanes, std::span<const JobPtr> running, unsigned express_jobs) {
  return Lineup(lanes, running, express_jobs).turns;
}

}  // namespace shoal::library

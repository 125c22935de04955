#include "engine/sources/http/part_queue.h"

#include <utility>

namespace shoal {

bool PartQueue::try_push(PartJob& job, std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  const auto fits = [&] {
    return closed_ || unfinished_ < workers_ || unfinished_bytes_ + job.buffer.capacity() <= room_;
  };
  if (!has_room_.wait_for(lock, patience, fits)) return false;
  if (closed_) return true;
  ++unfinished_;
  unfinished_bytes_ += job.buffer.capacity();
  waiting_.push_back(std::move(job));
  lock.unlock();
  has_job_.notify_one();
  return true;
}

std::vector<PartJob> PartQueue::take_finished() {
  const std::lock_guard lock(mutex_);
  return std::exchange(finished_, {});
}

std::optional<PartJob> PartQueue::pop() {
  std::unique_lock lock(mutex_);
  has_job_.wait(lock, [&] { return closed_ || !waiting_.empty(); });
  if (closed_) return std::nullopt;
  PartJob job = std::move(waiting_.front());
  waiting_.pop_front();
  return job;
}

bool PartQueue::finish(PartJob job) {
  std::unique_lock lock(mutex_);
  --unfinished_;
  unfinished_bytes_ -= job.buffer.capacity();
  const bool is_news = job.refusal || unfinished_ == 0;
  // Refilling in batches saves a switch of threads for each part.
  const bool is_running_low = unfinished_bytes_ <= room_ * 2 / 3 || unfinished_ < workers_;
  finished_.push_back(std::move(job));
  lock.unlock();
  if (is_running_low) has_room_.notify_one();
  return is_news;
}

void PartQueue::close() {
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
  }
  has_job_.notify_all();
  has_room_.notify_all();
}

}  // namespace shoal

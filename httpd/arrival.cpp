#include "httpd/arrival.h"

#include <algorithm>

namespace shoal::httpd {

void Arrival::advance(uint64_t readable) {
  std::unique_lock lock(mutex_);
  state_.readable = std::max(state_.readable, readable);
  wake_waiters(std::move(lock));
}

void Arrival::abort() {
  std::unique_lock lock(mutex_);
  state_.aborted = true;
  wake_waiters(std::move(lock));
}

Arrival::State Arrival::state() const {
  const std::lock_guard lock(mutex_);
  return state_;
}

void Arrival::wake_at(uint64_t offset, const std::shared_ptr<Waker>& waker) {
  std::unique_lock lock(mutex_);
  // Clients that come and go while the producer stalls must not pile up.
  if (waiters_.size() == waiters_.capacity()) {
    std::erase_if(waiters_, [](const Waiter& waiter) { return waiter.waker.expired(); });
  }
  waiters_.push_back({offset, waker});
  if (state_.aborted || offset < state_.readable) wake_waiters(std::move(lock));
}

void Arrival::wake_waiters(std::unique_lock<std::mutex> lock) {
  std::vector<std::shared_ptr<Waker>> due;
  std::erase_if(waiters_, [&](const Waiter& waiter) {
    if (!state_.aborted && waiter.offset >= state_.readable) return false;
    if (std::shared_ptr<Waker> waker = waiter.waker.lock()) due.push_back(std::move(waker));
    return true;
  });
  lock.unlock();
  for (const std::shared_ptr<Waker>& waker : due) (*waker)();
}

}  // namespace shoal::httpd

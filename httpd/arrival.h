// Content that is served while it is still being written.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace shoal::httpd {

// Says how much of some content can be read so far. Its producer and any number of replies share it.
// Every call is thread-safe and returns at once.
class Arrival {
 public:
  // The first `readable` bytes can now be read, and will not change. A count below an earlier one is ignored.
  void advance(uint64_t readable);
  // Closes the connection of every reply that has more to send, so that no client takes it for whole.
  void abort();

  // The rest is for the server.
  using Waker = std::function<void()>;
  struct State {
    uint64_t readable = 0;
    bool aborted = false;
  };
  State state() const;
  // Calls `waker` once, on any thread, when the byte at `offset` is readable or never will be.
  // Destroying the waker withdraws the wish.
  void wake_at(uint64_t offset, const std::shared_ptr<Waker>& waker);

 private:
  struct Waiter {
    uint64_t offset;
    std::weak_ptr<Waker> waker;
  };

  void wake_waiters(std::unique_lock<std::mutex> lock);

  mutable std::mutex mutex_;
  State state_;
  std::vector<Waiter> waiters_;
};

}  // namespace shoal::httpd

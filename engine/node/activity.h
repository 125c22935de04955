// What a node has done since it started. Everything here is thread-safe.
#pragma once

#include <list>
#include <mutex>
#include <unordered_map>

#include "engine/node/node_status.h"
#include "engine/runtime/context.h"
#include "engine/sources/clock.h"

namespace shoal::caching {

// Running totals, which also count towards a larger whole.
class Meter {
 public:
  explicit Meter(Meter* whole = nullptr) : whole_(whole) {}

  void add(uint64_t Traffic::*counter, uint64_t amount);
  Traffic read() const;

 private:
  Meter* const whole_;
  mutable std::mutex mutex_;
  Traffic traffic_;
};

class Activity {
 public:
  // `context` must outlive it.
  explicit Activity(const Context& context) : context_(context) {}

  Meter meter;

  // Counts a request, and returns where to count the bytes of its reply.
  std::shared_ptr<std::atomic<uint64_t>> note_request(const std::string& address, const std::string& title);
  // Logs the error unless it is a repeat.
  void note_error(const std::string& title, std::string_view message);

  void describe(NodeStatus& status) const;

 private:
  struct Client {
    ClientStatus status;
    std::shared_ptr<std::atomic<uint64_t>> bytes = std::make_shared<std::atomic<uint64_t>>(0);
  };

  const Context& context_;
  const int64_t started_at_ = seconds_since_1970();
  mutable std::mutex mutex_;
  std::list<Client> clients_;  // the latest first
  std::unordered_map<std::string, std::list<Client>::iterator> by_address_;
  std::list<NodeError> errors_;  // the latest first
  uint64_t error_count_ = 0;
};

}  // namespace shoal::caching

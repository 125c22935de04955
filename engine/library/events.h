// What a host hears of its jobs.
#pragma once

#include <deque>
#include <mutex>

#include "engine/play/play.h"

namespace shoal::library {

// A reload, with the signed values of the release that is now played.
struct Reloaded {
  Reload reload;
  std::map<std::string, std::string> meta;
};

// The numbers are the C API's.
enum class EventType { done = 1, playable, awaits_consent, awaits_wifi, staged, reload, fell_back, dropped };

struct Event {
  EventType type = EventType::done;
  uint64_t game = 0;
  uint64_t job = 0;
  uint64_t count = 0;
  std::optional<ErrorCode> failure;
  std::string message;
  std::shared_ptr<const Reloaded> reloaded;
};

// Thread-safe. When it is full it drops the oldest, and says so before the rest.
class Events {
 public:
  // `wake` may be empty.
  Events(size_t capacity, std::function<void()> wake) : capacity_(capacity), wake_(std::move(wake)) {}

  void add(Event event);
  // Wakes the host if events were added since. The caller holds no lock, since the host may take its own.
  void announce();
  std::optional<Event> take();

 private:
  const size_t capacity_;
  const std::function<void()> wake_;
  std::atomic<bool> is_news_{false};
  std::mutex mutex_;
  std::deque<Event> queue_;
  uint64_t dropped_ = 0;
};

}  // namespace shoal::library

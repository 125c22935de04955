#include "engine/library/events.h"

#include <utility>

namespace shoal::library {

void Events::add(Event event) {
  const std::lock_guard lock(mutex_);
  if (queue_.size() == capacity_) {
    queue_.pop_front();
    ++dropped_;
  }
  queue_.push_back(std::move(event));
  is_news_ = true;
}

void Events::announce() {
  if (is_news_.exchange(false) && wake_) wake_();
}

std::optional<Event> Events::take() {
  const std::lock_guard lock(mutex_);
  if (dropped_ > 0) return Event{.type = EventType::dropped, .count = std::exchange(dropped_, 0)};
  if (queue_.empty()) return std::nullopt;
  Event event = std::move(queue_.front());
  queue_.pop_front();
  return event;
}

}  // namespace shoal::library

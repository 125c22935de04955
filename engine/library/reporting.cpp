#include "engine/library/reporting.h"

#include <utility>

#include "engine/health/outbox.h"

namespace shoal::library {

Reporting::Reporting(FileSystem& fs, ThreadSource& threads, NetworkOptions network,
                     std::function<void(LogLevel, const std::string&)> log)
    : context_(fs), threads_(threads), network_(std::move(network)) {
  context_.log_sink = std::move(log);
}

std::shared_ptr<Outbox> Reporting::open(const std::string& tracker) const {
  return tracker.empty() ? nullptr : std::make_shared<Outbox>(context_, tracker, network_, threads_);
}

void Reporting::set(HealthOptions options) {
  std::shared_ptr<Outbox> other;  // ends outside the lock
  const std::lock_guard lock(mutex_);
  other = outbox_ && options.tracker == options_.tracker ? outbox_ : open(options.tracker);
  const HealthReporter checks_the_tags(context_.fs, {}, options, other);
  options_ = std::move(options);
  if (!is_suspended_) outbox_.swap(other);
}

void Reporting::suspend() {
  std::shared_ptr<Outbox> ended;
  const std::lock_guard lock(mutex_);
  is_suspended_ = true;
  ended.swap(outbox_);
}

void Reporting::resume() {
  const std::lock_guard lock(mutex_);
  if (std::exchange(is_suspended_, false)) outbox_ = open(options_.tracker);
}

HealthReporter Reporting::reporter(const Path& folder, const std::string& title) const {
  const std::lock_guard lock(mutex_);
  return {context_.fs, folder, options_, outbox_, title};
}

}  // namespace shoal::library

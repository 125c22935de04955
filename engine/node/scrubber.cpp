#include "engine/node/scrubber.h"

namespace shoal::caching {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMostComplaints = 64;
constexpr auto kClearedFor = 10s;
// For complaints that turn out to be groundless.
constexpr uint64_t kComplaintBytesPerSecond = 100'000'000;
// Opening a file costs about as much as reading this.
constexpr uint64_t kLeastCost = 64 * kKiB;
constexpr int kIntervalsBetweenPasses = 10;

}  // namespace

Scrubber::Scrubber(Commons& node, Titles& titles, uint64_t bytes_per_second)
    : node_(node),
      titles_(titles),
      scrubs_(bytes_per_second != 0),
      scrub_pace_(bytes_per_second),
      complaint_pace_(kComplaintBytesPerSecond) {}

void Scrubber::complain(const Hash& id, uint32_t owner) {
  const auto now = SteadyClock::now();
  const std::lock_guard lock(mutex_);
  const auto cleared = cleared_until_.find(id);
  if ((cleared != cleared_until_.end() && now < cleared->second) || complaints_.size() >= kMostComplaints ||
      std::ranges::count(complaints_, id, &Complaint::id) > 0) {
    return;
  }
  complaints_.push_back({id, owner});
  wakeup_.ring();
}

bool Scrubber::is_checking(const Hash& id) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::count(complaints_, id, &Complaint::id) > 0;
}

void Scrubber::run(const std::atomic<bool>& stop) {
  while (!stop) {
    const auto now = SteadyClock::now();
    std::unique_lock lock(mutex_);
    const bool has_complaint = !complaints_.empty();
    lock.unlock();
    if (has_complaint && now >= complaint_due_) {
      answer_complaint(now);
    } else if (scrubs_ && now >= scrub_due_ && node_.cache.is_reconciled()) {
      scrub_next(now);
    } else {
      wakeup_.wait(50ms);
    }
  }
}

void Scrubber::answer_complaint(SteadyClock::time_point now) {
  std::unique_lock lock(mutex_);
  const Complaint complaint = complaints_.front();
  lock.unlock();
  const bool is_whole = check(complaint.id, complaint.owner);
  if (is_whole)
    complaint_due_ = complaint_pace_.admit(std::max(kLeastCost, node_.cache.size_of(complaint.id)), now);
  lock.lock();
  complaints_.pop_front();
  std::erase_if(cleared_until_, [&](const auto& cleared) { return cleared.second <= now; });
  if (is_whole) cleared_until_[complaint.id] = now + kClearedFor;
}

void Scrubber::scrub_next(SteadyClock::time_point now) {
  const auto next = node_.cache.next_after(position_);
  if (!next && !has_wrapped_) {
    position_ = {};
    has_wrapped_ = true;
  } else if (!next || (has_wrapped_ && start_ < next->first)) {
    position_ = start_;
    has_wrapped_ = false;
    scrub_due_ = now + kIntervalsBetweenPasses * node_.check_interval;
  } else {
    position_ = next->first;
    scrub_due_ = scrub_pace_.admit(std::max<uint64_t>(kLeastCost, next->second.size), now);
    check(position_, next->second.owner);
  }
}

bool Scrubber::check(const Hash& id, uint32_t owner) {
  try {
    const uint64_t size = node_.cache.size_of(id);
    if (node_.cache.check(id)) return true;
    std::string name;
    for (const auto& title : titles_.all()) {
      if (title->surroundings.owner != owner) continue;
      name = title->surroundings.name();
      title->fills().join(id, std::nullopt, std::make_shared<Claim>(false, Claim::Trust::all_checked));
    }
    node_.activity.note_error(
        name,
        fmt::format("{} ({}) was damaged in the cache, and is fetched again; if this recurs, check the disk",
                    object_path(id), format_size(size)));
    return false;
  } catch (const Error& error) {
    node_.activity.note_error("", error.what());
    return true;
  }
}

}  // namespace shoal::caching

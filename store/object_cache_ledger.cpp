#include "store/object_cache_ledger.h"

#include <algorithm>
#include <chrono>
#include <utility>

namespace shoal {
namespace {

constexpr uint64_t kAdd = 1;
constexpr uint64_t kSubtract = ~uint64_t{0};
// One scan of the index serves this many evictions.
constexpr size_t kOldestPerScan = 4096;

}  // namespace

CacheLedger::CacheLedger(ObjectIndex index) : index_(std::move(index)) {
  index_.scan({}, [&](const Hash& id, const CachedObject& object) {
    count(id, object, kAdd);
    clock_ = std::max(clock_, object.used_at);
    return true;
  });
}

void CacheLedger::count(const Hash& id, const CachedObject& object, uint64_t sign) {
  used_room_ += sign * room_for(object.size);
  if (is_pinned(id)) pinned_room_ += sign * room_for(object.size);
  object_count_ += sign;
  CacheTotal& total = totals_[object.owner];
  total.bytes += sign * object.size;
  total.objects += sign;
}

void CacheLedger::set(const Hash& id, const std::optional<CachedObject>& object) {
  const std::optional<CachedObject> before = index_.find(id);
  if (before.has_value() != object.has_value()) ++generation_;
  if (before) count(id, *before, kSubtract);
  if (object) {
    count(id, *object, kAdd);
    index_.put(id, *object);
  } else if (before) {
    index_.erase(id);
  }
}

int64_t CacheLedger::now() {
  using namespace std::chrono;
  const int64_t wall = duration_cast<microseconds>(system_clock::now().time_since_epoch()).count();
  return clock_ = std::max(clock_ + 1, wall);
}

uint64_t CacheLedger::room_of(const Hash& id) const {
  return room_for(index_.find(id).value_or(CachedObject{}).size);
}

void CacheLedger::set_pins(uint32_t owner, std::vector<Hash> ids) {
  if (ids == pins_[owner]) return;
  for (const Hash& id : ids) {
    if (pin_counts_[id]++ == 0) pinned_room_ += room_of(id);
  }
  for (const Hash& id : std::exchange(pins_[owner], std::move(ids))) {
    if (--pin_counts_[id] > 0) continue;
    pin_counts_.erase(id);
    pinned_room_ -= room_of(id);
  }
  oldest_.clear();
}

std::optional<Hash> CacheLedger::oldest() {
  for (bool scanned = false;; scanned = true) {
    for (; !oldest_.empty(); oldest_.pop_back()) {
      const auto& [used_at, id] = oldest_.back();
      if (const auto object = index_.find(id); object && object->used_at == used_at) return id;
    }
    if (scanned) return std::nullopt;
    find_oldest();
  }
}

void CacheLedger::find_oldest() {
  const auto is_older = [](const auto& left, const auto& right) { return left.first < right.first; };
  index_.scan({}, [&](const Hash& id, const CachedObject& object) {
    const bool is_full = oldest_.size() == kOldestPerScan;
    if ((is_full && object.used_at >= oldest_.front().first) || is_pinned(id)) return true;
    if (is_full) {
      std::pop_heap(oldest_.begin(), oldest_.end(), is_older);
      oldest_.pop_back();
    }
    oldest_.emplace_back(object.used_at, id);
    std::push_heap(oldest_.begin(), oldest_.end(), is_older);
    return true;
  });
  std::sort(oldest_.rbegin(), oldest_.rend(), is_older);
}

CacheTotal CacheLedger::total_of(uint32_t owner) const {
  const auto total = totals_.find(owner);
  return total == totals_.end() ? CacheTotal{} : total->second;
}

}  // namespace shoal

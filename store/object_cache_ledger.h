// The bookkeeping of a node's cache: sizes, owners, pins and the order of use. It touches no object.
#pragma once

#include <unordered_map>

#include "store/object_cache_index.h"

namespace shoal {

struct CacheTotal {
  uint64_t bytes = 0;
  uint64_t objects = 0;
};

// What an object of this size takes from the budget.
inline uint64_t room_for(uint64_t size) {
  return (size + kDiskBlock - 1) / kDiskBlock * kDiskBlock;
}

// One thread at a time.
class CacheLedger {
 public:
  explicit CacheLedger(ObjectIndex index);

  // Change it only by adopt().
  ObjectIndex& index() { return index_; }
  const ObjectIndex& index() const { return index_; }

  // Adds or replaces an object, or with nothing removes it.
  void set(const Hash& id, const std::optional<CachedObject>& object);
  // Later than any time that it gave before.
  int64_t now();

  // Replaces the pins of one owner. Objects need not be cached yet.
  void set_pins(uint32_t owner, std::vector<Hash> ids);
  bool is_pinned(const Hash& id) const { return pin_counts_.contains(id); }
  // The least recently used object that is not pinned.
  std::optional<Hash> oldest();

  uint64_t used_room() const { return used_room_; }
  uint64_t pinned_room() const { return pinned_room_; }
  uint64_t object_count() const { return object_count_; }
  uint64_t generation() const { return generation_; }
  CacheTotal total_of(uint32_t owner) const;

 private:
  // `sign` is 1, or -1 wrapped around.
  void count(const Hash& id, const CachedObject& object, uint64_t sign);
  uint64_t room_of(const Hash& id) const;
  void find_oldest();

  ObjectIndex index_;
  int64_t clock_ = 0;
  uint64_t used_room_ = 0;
  uint64_t pinned_room_ = 0;
  uint64_t object_count_ = 0;
  uint64_t generation_ = 0;
  std::unordered_map<uint32_t, CacheTotal> totals_;
  std::unordered_map<uint32_t, std::vector<Hash>> pins_;
  std::unordered_map<Hash, unsigned> pin_counts_;
  // From the last scan, the oldest last. One that has been used since no longer has this time.
  std::vector<std::pair<int64_t, Hash>> oldest_;
};

}  // namespace shoal

// Where an object lies while it arrives: in a draft of the cache or, when the cache has no room, in memory.
#pragma once

#include "engine/sources/http/pacing.h"
#include "store/object_cache.h"

namespace shoal::caching {

struct Spool {
  std::shared_ptr<File> file;
  std::unique_ptr<ObjectCache::Draft> draft;  // null if it is in memory
};

// Thread-safe. It must outlive the spools, but not their files.
class Spools {
 public:
  explicit Spools(ObjectCache& cache) : cache_(cache) {}

  // Throws `disk` if the cache cannot take the object.
  std::shared_ptr<Spool> on_disk(const ObjectRef& object, uint32_t owner);
  // Null while the memory for this is in use. Makes room by cutting off replies that outlast their spool for
  // long.
  std::shared_ptr<Spool> in_memory(uint64_t size);

  // After a failed write, on_disk() throws the same error for a while.
  void avoid_disk(const Error& error);
  // Whether the cache refused the last object.
  bool is_full() const { return is_full_; }
  bool is_short_of_memory() const;

 private:
  class MemoryFile;
  struct Lent {
    std::weak_ptr<Spool> spool;
    std::weak_ptr<MemoryFile> file;
  };

  ObjectCache& cache_;
  const std::shared_ptr<std::atomic<uint64_t>> memory_used_ = std::make_shared<std::atomic<uint64_t>>(0);
  std::atomic<bool> is_full_{false};
  std::mutex mutex_;
  SteadyClock::time_point avoid_until_;
  std::string trouble_;
  std::vector<Lent> lent_;  // the oldest first
};

}  // namespace shoal::caching

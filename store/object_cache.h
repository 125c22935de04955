// A node's objects on disk, within a budget. The files are the truth: an object gets its name only once it is
// verified and durable, and the index, which may be old or gone, is brought into line with them.
#pragma once

#include <atomic>
#include <mutex>

#include "protocol/object.h"
#include "store/object_cache_ledger.h"

namespace shoal {

// The id in a path that object_path() could have made.
std::optional<Hash> parse_object_path(std::string_view path);

// Whether the first bytes of `file` are `object`. One that cannot be read is not.
bool holds_object(File& file, const ObjectRef& object);

struct CacheUsage {
  uint64_t budget = 0;
  uint64_t used = 0;
  uint64_t pinned = 0;
  uint64_t objects = 0;
  uint64_t evicted = 0;
  uint64_t checked = 0;
  uint64_t damaged = 0;
  uint64_t generation = 0;  // changes whenever an object comes or goes
};

// Every call is thread-safe and throws `disk` if the disk fails. An `owner` stands for a title, and is not 0.
class ObjectCache {
 public:
  // A file that is to become an object. It holds room in the budget, and is removed when it is destroyed
  // unless it was kept. The cache must outlive it, but not its file.
  class Draft {
   public:
    Draft(const Draft&) = delete;
    Draft& operator=(const Draft&) = delete;
    ~Draft();
    const std::shared_ptr<File>& file() const { return file_; }

   private:
    friend ObjectCache;
    Draft(ObjectCache& cache, const Hash& id, uint32_t owner, uint64_t room);

    ObjectCache& cache_;
    Hash id_;
    uint32_t owner_;
    uint64_t room_;  // 0 once it is kept
    Path path_;
    std::shared_ptr<File> file_;
  };

  struct Opened {
    std::shared_ptr<File> file;  // null if the object is not cached; it stays readable after an eviction
    uint64_t size = 0;
  };

  // Makes the folder if it is missing. A `budget` of 0 takes most of the disk, and any is cut to what the
  // disk holds. Throws `busy` if the cache is in use, and `usage` if the folder holds something else.
  ObjectCache(FileSystem& fs, const Path& root, uint64_t budget);

  const Path& root() const { return root_; }

  // Counts as a use.
  Opened open(const Hash& id, uint32_t owner);
  // Says whether it is cached, and counts as a use.
  bool touch(const Hash& id, uint32_t owner);
  // Gives those that have no owner this one.
  void claim(std::span<const ObjectRef> objects, uint32_t owner);
  // Looks at the disk too, until the index is known to be right.
  bool contains(const Hash& id);
  // 0 if it is not cached.
  uint64_t size_of(const Hash& id) const { return find(id).value_or(CachedObject{}).size; }
  uint64_t cached_bytes(std::span<const ObjectRef> objects) const;

  // Evicts what it must. Throws DiskFull, with nothing evicted, if the pins or the disk leave no room.
  std::unique_ptr<Draft> begin(const ObjectRef& object, uint32_t owner);
  // For drafts that hold their objects and nothing more. After a failure, some may have been kept.
  void keep(std::span<Draft* const> drafts);

  void set_pins(uint32_t owner, std::vector<Hash> ids);
  // These spare what is pinned, and return the bytes freed.
  uint64_t remove(std::span<const Hash> ids);
  uint64_t remove_owned(uint32_t owner);

  // Hashes an object again. Returns false if it was damaged, and is now gone.
  bool check(const Hash& id);
  // The first object after `id`, with its owner.
  std::optional<std::pair<Hash, CachedObject>> next_after(const Hash& id) const;

  // One thread at a time calls these two. The first keeps the whole drafts that a kill left, makes the index
  // agree with the files and evicts down to the budget; the cache serves meanwhile. It does all that it can
  // before it throws.
  void reconcile(const std::atomic<bool>& stop);
  void save_index();

  bool is_reconciled() const { return is_reconciled_; }
  CacheUsage usage() const;
  CacheTotal total_of(uint32_t owner) const;

 private:
  Path path_of(const Hash& id) const { return root_ / object_path(id); }
  std::optional<CachedObject> find(const Hash& id) const;
  std::optional<CachedObject> use(const Hash& id, uint32_t owner);
  void settle(const Hash& id);
  void give_name(const Path& draft, const Hash& id, uint32_t owner);
  void choose_budget();
  void recover_drafts(const std::atomic<bool>& stop);
  void reconcile_folder(uint8_t first_byte);

  // For these, `changing_` is held.
  uint64_t drop(const Hash& id);
  void evict_for(uint64_t room);

  FileSystem& fs_;
  const Path root_;
  const uint64_t wanted_budget_;
  const std::unique_ptr<Lock> lock_;
  const std::vector<std::string> old_drafts_;
  std::atomic<bool> is_reconciled_{false};
  std::atomic<uint64_t> drafts_room_{0};

  std::mutex changing_;       // held while an object's file and its entry may differ, and taken first
  mutable std::mutex mutex_;  // for the rest; never held while the disk is written
  CacheLedger ledger_;
  CacheUsage counts_;
};

}  // namespace shoal

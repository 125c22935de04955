// What a node knows of its cached objects: an LMDB snapshot that never changes, and the changes since, in
// memory. LMDB has no checksums and crashes on damage, so a snapshot is named by its hash and checked before
// it is mapped.
#pragma once

#include <functional>
#include <map>
#include <optional>

#include "protocol/hash.h"
#include "store/file_system.h"

namespace shoal {

struct CachedObject {
  uint32_t size = 0;
  uint32_t owner = 0;   // the title that it came for; 0 if that is not known
  int64_t used_at = 0;  // in microseconds since 1970

  bool operator==(const CachedObject&) const = default;
};

// One thread at a time uses an index. Copies share the snapshot, and may be used at the same time.
class ObjectIndex {
 public:
  // Returns false to end a scan.
  using Visitor = std::function<bool(const Hash& id, const CachedObject& object)>;

  // The snapshot in `folder`, or an empty index if none is whole. Removes all else in there.
  static ObjectIndex open(FileSystem& fs, const Path& folder);

  std::optional<CachedObject> find(const Hash& id) const;
  // Visits the objects from `first` on, by ascending id. `visit` does not change the index.
  void scan(const Hash& first, const Visitor& visit) const;

  void put(const Hash& id, const CachedObject& object) { changes_[id] = object; }
  void erase(const Hash& id) { changes_[id].reset(); }
  size_t change_count() const { return changes_.size(); }

  // Writes all of it as the only snapshot in `folder`, which this copy then uses. Does nothing on a disk that
  // LMDB cannot map. Throws `disk`, and then leaves the old snapshot.
  void save(FileSystem& fs, const Path& folder);
  // Takes over the snapshot that a copy saved, and keeps only the changes that it lacks.
  void adopt(const ObjectIndex& saved);

 private:
  class Snapshot;

  std::shared_ptr<const Snapshot> snapshot_;
  std::map<Hash, std::optional<CachedObject>> changes_;
};

}  // namespace shoal

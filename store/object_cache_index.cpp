#include "store/object_cache_index.h"

#include "store/files.h"
#include "store/lmdb_file.h"

namespace shoal {
namespace {

// LMDB holds a transaction's pages in memory.
constexpr size_t kRowsPerTransaction = 50'000;
constexpr size_t kRoomPerRow = 96;

static_assert(sizeof(CachedObject) == 16, "it is stored as it is");

template <typename Plain>
MDB_val as_value(Plain& plain) {
  return {sizeof plain, &plain};
}

template <typename Plain>
Plain from_value(const MDB_val& value) {
  Plain plain;
  std::memcpy(&plain, value.mv_data, std::min(sizeof plain, value.mv_size));
  return plain;
}

void write_rows(FileSystem& fs, const ObjectIndex& index, const Path& path) {
  size_t rows = 0;
  index.scan({}, [&](const Hash&, const CachedObject&) { return ++rows != 0; });
  write_lmdb(fs, path, rows * kRoomPerRow, [&](MDB_env* file) {
    LmdbTransaction transaction(file, 0);
    index.scan({}, [&](Hash id, CachedObject object) {
      MDB_val key = as_value(id);
      MDB_val value = as_value(object);
      check_lmdb(mdb_put(transaction.handle.get(), transaction.table, &key, &value, MDB_APPEND));
      if (--rows % kRowsPerTransaction == 0) {
        transaction.commit();
        transaction = LmdbTransaction(file, 0);
      }
      return true;
    });
  });
}

std::string proper_name(FileSystem& fs, const Path& path) {
  return hash_file(fs, path).hex() + ".mdb";
}

// On Windows, a snapshot that is still being read stays until the next time.
void remove_all_but(FileSystem& fs, const Path& folder, const std::string& kept) {
  for (const std::string& name : fs.list(folder)) {
    const Path path = folder / to_path(name);
    if (name != kept && !fs.try_remove(path) && fs.info(path).type == FileType::directory)
      remove_tree(fs, path);
  }
}

}  // namespace

// Thread-safe, since each read has a transaction of its own.
class ObjectIndex::Snapshot {
 public:
  Snapshot(FileSystem& fs, const Path& path) : environment_(open_lmdb(fs, path)) {}

  std::optional<CachedObject> find(Hash id) const {
    const LmdbTransaction transaction(environment_.get(), MDB_RDONLY);
    MDB_val key = as_value(id);
    MDB_val value{};
    if (mdb_get(transaction.handle.get(), transaction.table, &key, &value) != MDB_SUCCESS)
      return std::nullopt;
    return from_value<CachedObject>(value);
  }

  void scan(Hash first, const Visitor& visit) const {
    const LmdbTransaction transaction(environment_.get(), MDB_RDONLY);
    MDB_cursor* opened = nullptr;
    check_lmdb(mdb_cursor_open(transaction.handle.get(), transaction.table, &opened));
    const std::unique_ptr<MDB_cursor, void (*)(MDB_cursor*)> cursor(opened, mdb_cursor_close);
    MDB_val key = as_value(first);
    MDB_val value{};
    for (auto step = MDB_SET_RANGE; mdb_cursor_get(opened, &key, &value, step) == MDB_SUCCESS;
         step = MDB_NEXT) {
      if (!visit(from_value<Hash>(key), from_value<CachedObject>(value))) return;
    }
  }

 private:
  LmdbFile environment_;
};

ObjectIndex ObjectIndex::open(FileSystem& fs, const Path& folder) {
  ObjectIndex index;
  std::string whole;
  for (const std::string& name : fs.list(folder)) {
    catch_error(ErrorCode::disk, [&] {
      const Path path = folder / to_path(name);
      if (index.snapshot_ || !fs.is_native() || proper_name(fs, path) != name) return;
      index.snapshot_ = std::make_shared<Snapshot>(fs, path);
      whole = name;
    });
  }
  remove_all_but(fs, folder, whole);
  return index;
}

std::optional<CachedObject> ObjectIndex::find(const Hash& id) const {
  if (const auto change = changes_.find(id); change != changes_.end()) return change->second;
  return snapshot_ ? snapshot_->find(id) : std::nullopt;
}

void ObjectIndex::scan(const Hash& first, const Visitor& visit) const {
  auto change = changes_.lower_bound(first);
  bool goes_on = true;
  const auto visit_change = [&] {
    const auto& [id, object] = *change++;
    goes_on = !object || visit(id, *object);
  };
  if (snapshot_) {
    snapshot_->scan(first, [&](const Hash& id, const CachedObject& object) {
      while (goes_on && change != changes_.end() && change->first < id) visit_change();
      if (!goes_on) return false;
      if (change != changes_.end() && change->first == id) {
        visit_change();
      } else {
        goes_on = visit(id, object);
      }
      return goes_on;
    });
  }
  while (goes_on && change != changes_.end()) visit_change();
}

void ObjectIndex::save(FileSystem& fs, const Path& folder) {
  if (!fs.is_native()) return;
  const Path draft = folder / "draft";
  fs.remove(draft);
  std::string name;
  if (const auto error = catch_error(ErrorCode::disk, [&] {
        write_rows(fs, *this, draft);
        name = proper_name(fs, draft);
        const bool is_there = fs.info(folder / name).exists() && proper_name(fs, folder / name) == name;
        if (!is_there) fs.rename(draft, folder / name);
      })) {
    fs.remove(draft);
    throw Error(*error);
  }
  snapshot_ = std::make_shared<Snapshot>(fs, folder / name);
  remove_all_but(fs, folder, name);
}

void ObjectIndex::adopt(const ObjectIndex& saved) {
  if (saved.snapshot_ == snapshot_) return;
  snapshot_ = saved.snapshot_;
  for (const auto& [id, object] : saved.changes_) {
    const auto change = changes_.find(id);
    if (change != changes_.end() && change->second == object) changes_.erase(change);
  }
}

}  // namespace shoal

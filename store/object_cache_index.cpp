#include "store/object_cache_index.h"

#include <lmdb.h>

#include "store/files.h"

namespace shoal {
namespace {

// LMDB holds a transaction's pages in memory.
constexpr size_t kRowsPerTransaction = 50'000;
constexpr size_t kRoomPerRow = 96;

static_assert(sizeof(CachedObject) == 16, "it is stored as it is");

using Environment = std::unique_ptr<MDB_env, void (*)(MDB_env*)>;

void check(int result) {
  if (result != MDB_SUCCESS) fail(ErrorCode::disk, "cannot use the cache's index: {}", mdb_strerror(result));
}

Environment open_environment(const Path& path, unsigned flags, size_t map_size) {
  MDB_env* created = nullptr;
  check(mdb_env_create(&created));
  Environment environment(created, mdb_env_close);
  check(mdb_env_set_mapsize(created, map_size));
  check(mdb_env_open(created, to_utf8(path).c_str(), flags | MDB_NOSUBDIR | MDB_NOLOCK | MDB_NOSYNC, 0666));
  return environment;
}

struct Transaction {
  Transaction(MDB_env* environment, unsigned flags) {
    MDB_txn* begun = nullptr;
    check(mdb_txn_begin(environment, nullptr, flags, &begun));
    handle.reset(begun);
    check(mdb_dbi_open(begun, nullptr, 0, &table));
  }

  std::unique_ptr<MDB_txn, void (*)(MDB_txn*)> handle{nullptr, mdb_txn_abort};
  MDB_dbi table = 0;
};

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

void write_rows(const ObjectIndex& index, const Path& path) {
  size_t rows = 0;
  index.scan({}, [&](const Hash&, const CachedObject&) { return ++rows != 0; });
  const Environment environment = open_environment(path, 0, (rows * kRoomPerRow / kMiB + 2) * kMiB);
  Transaction transaction(environment.get(), 0);
  index.scan({}, [&](Hash id, CachedObject object) {
    MDB_val key = as_value(id);
    MDB_val value = as_value(object);
    check(mdb_put(transaction.handle.get(), transaction.table, &key, &value, MDB_APPEND));
    if (--rows % kRowsPerTransaction == 0) {
      check(mdb_txn_commit(transaction.handle.release()));
      transaction = Transaction(environment.get(), 0);
    }
    return true;
  });
}

std::string proper_name(FileSystem& fs, const Path& path) {
  return hash_file(fs, path).hex() + ".mdb";
}

void remove_all_but(FileSystem& fs, const Path& folder, const std::string& kept) {
  for (const std::string& name : fs.list(folder)) {
    if (name != kept) remove_tree(fs, folder / to_path(name));
  }
}

}  // namespace

// Thread-safe, since each read has a transaction of its own.
class ObjectIndex::Snapshot {
 public:
  Snapshot(FileSystem& fs, const Path& path)
      : environment_(open_environment(path, MDB_RDONLY, fs.info(path).size)) {}

  std::optional<CachedObject> find(Hash id) const {
    const Transaction transaction(environment_.get(), MDB_RDONLY);
    MDB_val key = as_value(id);
    MDB_val value{};
    if (mdb_get(transaction.handle.get(), transaction.table, &key, &value) != MDB_SUCCESS)
      return std::nullopt;
    return from_value<CachedObject>(value);
  }

  void scan(Hash first, const Visitor& visit) const {
    const Transaction transaction(environment_.get(), MDB_RDONLY);
    MDB_cursor* opened = nullptr;
    check(mdb_cursor_open(transaction.handle.get(), transaction.table, &opened));
    const std::unique_ptr<MDB_cursor, void (*)(MDB_cursor*)> cursor(opened, mdb_cursor_close);
    MDB_val key = as_value(first);
    MDB_val value{};
    for (auto step = MDB_SET_RANGE; mdb_cursor_get(opened, &key, &value, step) == MDB_SUCCESS;
         step = MDB_NEXT) {
      if (!visit(from_value<Hash>(key), from_value<CachedObject>(value))) return;
    }
  }

 private:
  Environment environment_;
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
        write_rows(*this, draft);
        name = proper_name(fs, draft);
        fs.rename(draft, folder / name);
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

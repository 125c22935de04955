// An LMDB database in one file. The caller's lock stands in for LMDB's own, and its checksum for the syncs.
// All of these throw `disk`.
#pragma once

#include <lmdb.h>

#include <functional>

#include "store/file_system.h"

namespace shoal {

using LmdbFile = std::unique_ptr<MDB_env, void (*)(MDB_env*)>;

void check_lmdb(int result);

// For reading. The file must not change while it is open.
LmdbFile open_lmdb(FileSystem& fs, const Path& path);

// Makes a file that `fill` may put up to `room` bytes in, and that is no larger than it needs to be.
void write_lmdb(FileSystem& fs, const Path& path, size_t room, const std::function<void(MDB_env*)>& fill);

// It is aborted unless committed, and belongs to one thread if it writes.
struct LmdbTransaction {
  LmdbTransaction(MDB_env* file, unsigned flags, unsigned table_flags = 0);
  void commit() { check_lmdb(mdb_txn_commit(handle.release())); }

  std::unique_ptr<MDB_txn, void (*)(MDB_txn*)> handle{nullptr, mdb_txn_abort};
  MDB_dbi table = 0;
};

}  // namespace shoal

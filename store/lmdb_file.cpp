#include "store/lmdb_file.h"

#include "store/files.h"

namespace shoal {
namespace {

LmdbFile open_map(const Path& path, unsigned flags, size_t map_size) {
  MDB_env* created = nullptr;
  check_lmdb(mdb_env_create(&created));
  LmdbFile file(created, mdb_env_close);
  check_lmdb(mdb_env_set_mapsize(created, map_size));
  check_lmdb(mdb_env_open(created, to_native_name(path).c_str(),
                          flags | MDB_NOSUBDIR | MDB_NOLOCK | MDB_NOSYNC, 0666));
  return file;
}

}  // namespace

void check_lmdb(int result) {
  if (result != MDB_SUCCESS) fail(ErrorCode::disk, "cannot use the index: {}", mdb_strerror(result));
}

LmdbFile open_lmdb(FileSystem& fs, const Path& path) {
  return open_map(path, MDB_RDONLY, fs.info(path).size);
}

void write_lmdb(FileSystem& fs, const Path& path, size_t room, const std::function<void(MDB_env*)>& fill) {
  LmdbFile file = open_map(path, 0, (room / kMiB + 2) * kMiB);
  fill(file.get());
  MDB_envinfo pages{};
  MDB_stat sizes{};
  check_lmdb(mdb_env_info(file.get(), &pages));
  check_lmdb(mdb_env_stat(file.get(), &sizes));
  file.reset();
  // On Windows it has the size of the whole map.
  fs.open(path, OpenMode::write, Permissions::plain)->resize((pages.me_last_pgno + 1) * sizes.ms_psize);
}

LmdbTransaction::LmdbTransaction(MDB_env* file, unsigned flags, unsigned table_flags) {
  MDB_txn* begun = nullptr;
  check_lmdb(mdb_txn_begin(file, nullptr, flags, &begun));
  handle.reset(begun);
  check_lmdb(mdb_dbi_open(begun, nullptr, table_flags, &table));
}

}  // namespace shoal

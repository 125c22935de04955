#include "store/chunk_index.h"

#include <algorithm>

#include "store/lmdb_file.h"

namespace shoal {
namespace {

constexpr size_t kPlacesPerChunk = 3;
constexpr size_t kPlaceSize = 12;

struct Row {
  uint64_t key;
  ChunkPlace place;
};

std::vector<Row> sorted_rows(const Manifest& installed, const Inventory& inventory) {
  std::vector<Row> rows;
  rows.reserve(installed.chunks.size());
  uint32_t file = 0;
  for (const Entry& entry : installed.entries) {
    uint64_t offset = 0;
    for (const Chunk& chunk : installed.chunks_of(entry)) {
      if (!entry.user) rows.push_back({chunk.id.prefix(), {file, offset}});
      offset += chunk.size;
    }
    ++file;
  }
  for (const RetainedFile& retained : inventory.retained) {
    for (const RetainedChunk& chunk : retained.chunks)
      rows.push_back({chunk.prefix, {file, chunk.extent.offset}});
    ++file;
  }
  const auto key_and_file = [](const Row& row) { return std::pair(row.key, row.place.file); };
  std::ranges::sort(rows, {}, key_and_file);
  const auto same_file = [&](const Row& a, const Row& b) { return key_and_file(a) == key_and_file(b); };
  rows.erase(std::unique(rows.begin(), rows.end(), same_file), rows.end());
  return rows;
}

class MemoryIndex final : public ChunkIndex {
 public:
  explicit MemoryIndex(std::vector<Row> rows) : rows_(std::move(rows)) {}

  std::vector<ChunkPlace> find(const Hash& id) const override {
    std::vector<ChunkPlace> places;
    auto row = std::ranges::lower_bound(rows_, id.prefix(), {}, &Row::key);
    for (; row != rows_.end() && row->key == id.prefix() && places.size() < kPlacesPerChunk; ++row)
      places.push_back(row->place);
    return places;
  }

 private:
  std::vector<Row> rows_;
};

void write_rows(MDB_env* file, std::span<const Row> rows) {
  LmdbTransaction transaction(file, 0, MDB_INTEGERKEY);
  while (!rows.empty()) {
    uint64_t key = rows.front().key;
    std::array<uint8_t, kPlacesPerChunk * kPlaceSize> places{};
    size_t size = 0;
    for (; !rows.empty() && rows.front().key == key; rows = rows.subspan(1)) {
      if (size == places.size()) continue;
      store_le(&places[size], rows.front().place.file);
      store_le(&places[size + 4], rows.front().place.offset);
      size += kPlaceSize;
    }
    MDB_val stored_key{sizeof key, &key};
    MDB_val value{size, places.data()};
    check_lmdb(mdb_put(transaction.handle.get(), transaction.table, &stored_key, &value, MDB_APPEND));
  }
  transaction.commit();
}

class LmdbIndex final : public ChunkIndex {
 public:
  LmdbIndex(FileSystem& fs, const Path& path) : file_(open_lmdb(fs, path)) {}

  std::vector<ChunkPlace> find(const Hash& id) const override {
    uint64_t key = id.prefix();
    MDB_val stored_key{sizeof key, &key};
    MDB_val value{};
    std::vector<ChunkPlace> places;
    if (mdb_get(transaction_.handle.get(), transaction_.table, &stored_key, &value) != MDB_SUCCESS)
      return places;
    const auto* bytes = static_cast<const uint8_t*>(value.mv_data);
    for (size_t at = 0; at + kPlaceSize <= value.mv_size; at += kPlaceSize) {
      places.push_back({load_le<uint32_t>(bytes + at), load_le<uint64_t>(bytes + at + 4)});
    }
    return places;
  }

 private:
  const LmdbFile file_;
  const LmdbTransaction transaction_{file_.get(), MDB_RDONLY, MDB_INTEGERKEY};
};

// Covers the file's bytes and what they describe. LMDB has no checksums, and crashes on a damaged file.
Bytes checksum(FileSystem& fs, const InstallPaths& paths, const Inventory& inventory) {
  Hasher hasher;
  hasher.add(inventory.placement().bytes);
  hasher.add(hash_file(fs, paths.index).bytes);
  return to_bytes(hasher.finish().bytes);
}

bool is_current(FileSystem& fs, const InstallPaths& paths, const Inventory& inventory) {
  return fs.is_native() && fs.info(paths.index).type == FileType::file &&
         fs.info(paths.index_checksum).size == sizeof(Hash) &&
         read_file(fs, paths.index_checksum, sizeof(Hash)) == checksum(fs, paths, inventory);
}

}  // namespace

std::unique_ptr<ChunkIndex> open_index(FileSystem& fs, const InstallPaths& paths, const Manifest& installed,
                                       const Inventory& inventory) {
  std::unique_ptr<ChunkIndex> index;
  catch_error(ErrorCode::disk, [&] {
    if (is_current(fs, paths, inventory)) index = std::make_unique<LmdbIndex>(fs, paths.index);
  });
  if (index) return index;
  return std::make_unique<MemoryIndex>(sorted_rows(installed, inventory));
}

void refresh_index(FileSystem& fs, const InstallPaths& paths, const Manifest& installed,
                   const Inventory& inventory) {
  if (!fs.is_native() || is_current(fs, paths, inventory)) return;
  remove_tree(fs, paths.index);
  const auto failure = catch_error(ErrorCode::disk, [&] {
    const std::vector<Row> rows = sorted_rows(installed, inventory);
    write_lmdb(fs, paths.index, rows.size() * 48, [&](MDB_env* file) { write_rows(file, rows); });
    write_file(fs, paths.index_checksum, checksum(fs, paths, inventory));
  });
  if (failure) fs.remove(paths.index);
}

}  // namespace shoal

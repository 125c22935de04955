// The parts of an install's store that stand alone. Commits are tested through the engine.

#include "store/chunk_index.h"
#include "store/journal.h"
#include "store/retention.h"
#include "tests/support/faults.h"
#include "tests/support/testing.h"
#include "tests/support/tree.h"

namespace shoal::testing {
namespace {

// LMDB needs the operating system's files.
struct RealIndex {
  RealIndex() {
    for (uint32_t i = 0; i < 3000; ++i) manifest.chunks.push_back({sha256(as_bytes(std::to_string(i))), 10});
    manifest.chunks[2500] = manifest.chunks[7];
    manifest.entries = {{.path = "a", .size = 20'000, .chunk_count = 2000},
                        {.path = "b", .size = 9990, .first_chunk = 2000, .chunk_count = 999},
                        {.path = "options", .user = true, .size = 10, .first_chunk = 2999, .chunk_count = 1}};
    inventory.retained = {{"old", {{retained.prefix(), {70, 10}}}}};
    make_directories(fs, paths.own);
    refresh_index(fs, paths, manifest, inventory);
  }
  RealIndex(const RealIndex&) = delete;
  RealIndex& operator=(const RealIndex&) = delete;
  ~RealIndex() {
    std::error_code ignored;
    std::filesystem::remove_all(paths.root, ignored);
  }

  std::string places(const ChunkIndex& index, const Hash& id) const {
    std::string text;
    for (const ChunkPlace& place : index.find(id)) text += fmt::format("{}@{} ", place.file, place.offset);
    return text;
  }

  void check_answers() const {
    const auto index = open_index(fs, paths, manifest, inventory);
    CHECK(places(*index, manifest.chunks[7].id) == "0@70 1@5000 ");
    CHECK(places(*index, retained) == fmt::format("3@{} ", inventory.retained[0].chunks[0].extent.offset));
    CHECK(places(*index, manifest.chunks.back().id).empty());
    CHECK(std::ranges::none_of(manifest.chunks_of(manifest.entries[0]),
                               [&](const Chunk& chunk) { return index->find(chunk.id).empty(); }));
  }

  Bytes index_bytes() const { return read_file(fs, paths.index, kGiB).value_or(Bytes()); }

  FileSystem& fs = native_file_system();
  InstallPaths paths{std::filesystem::temp_directory_path() / ("shoal-index-" + random_hex(8))};
  Manifest manifest;
  Inventory inventory;
  Hash retained = sha256(as_bytes("retained"));
};

TEST_CASE_METHOD(RealIndex, "a damaged index is never mapped, and is rebuilt") {
  check_answers();
  const Bytes whole = index_bytes();
  REQUIRE(whole.size() > 64 * kKiB);
  std::vector<Bytes> damaged{{}, to_bytes(ByteView(whole).first(8 * kKiB)), Bytes(whole.size())};
  for (size_t page = 0; page < whole.size(); page += 16 * kKiB)
    damaged.emplace_back(whole)[page + 17] ^= 0x40;
  for (const Bytes& bytes : damaged) {
    write_file(fs, paths.index, bytes);
    check_answers();
    REQUIRE((index_bytes() == bytes));
    refresh_index(fs, paths, manifest, inventory);
    REQUIRE((index_bytes() != bytes));
    check_answers();
  }
}

TEST_CASE_METHOD(RealIndex, "an index that is whole but out of date is not used") {
  inventory.retained[0].chunks[0].extent.offset = 0;
  check_answers();
}

// Old files whose chunks are all of different sizes.
struct RetainedFiles {
  RetainedFiles() { make_directories(fs, paths.retained); }

  void add(const std::string& name, size_t chunk_count, const std::function<bool(size_t)>& is_wanted) {
    RetainedFile& added = files.emplace_back(RetainedFile{name});
    std::string content;
    for (size_t i = 0; i < chunk_count; ++i) {
      const std::string chunk = noise(16 * kKiB + random() % (32 * kKiB), random());
      const uint64_t prefix = sha256(as_bytes(chunk)).prefix();
      added.chunks.push_back({prefix, {content.size(), chunk.size()}});
      content += chunk;
      if (!is_wanted(i)) continue;
      wanted.insert(prefix);
      wanted_size += chunk.size();
    }
    write_file(fs, paths.retained / name, as_bytes(content));
    fs.image().sync_all();
  }

  // The wanted chunks that lie intact where `places` says.
  ChunkPrefixes found(const DiskImage& image, const std::vector<RetainedFile>& places) const {
    MemoryFileSystem disk({}, image);
    const Tree tree = read_tree(disk, paths.retained);
    ChunkPrefixes intact;
    for (const RetainedFile& place : places) {
      for (const auto& [prefix, extent] : place.chunks) {
        const ByteView bytes = as_bytes(tree.at(place.name).content).subspan(extent.offset, extent.size);
        if (wanted.contains(prefix) && sha256(bytes).prefix() == prefix) intact.insert(prefix);
      }
    }
    return intact;
  }

  void pack_and_check() {
    const auto packed = pack_retained(fs, paths, files, wanted);
    fs.image().cut_power();
    release_unused_space(fs, paths, packed);
    CHECK(found(fs.image(), packed) == wanted);
    uint64_t size = 0;
    for (const auto& [name, item] : read_tree(fs, paths.retained)) size += item.content.size();
    CHECK(size <= wanted_size + wanted_size / 50);
  }

  MemoryFileSystem fs;
  InstallPaths paths{"/game"};
  std::mt19937_64 random{1};
  std::vector<RetainedFile> files;
  ChunkPrefixes wanted;
  uint64_t wanted_size = 0;
};

TEST_CASE_METHOD(RetainedFiles, "packing keeps the wanted chunks and at most 2% more") {
  const unsigned percent = GENERATE(0U, 5U, 50U, 95U, 100U);
  for (const size_t chunk_count : {1U, 3U, 120U})
    add(std::to_string(chunk_count), chunk_count, [&](size_t) { return random() % 100 < percent; });
  pack_and_check();
}

TEST_CASE_METHOD(RetainedFiles, "packing a file that is mostly wanted copies only as much as its gaps") {
  add("archive", 120, [](size_t chunk) { return chunk < 10 || chunk > 14; });
  fs.bytes_written = 0;
  SECTION("if nobody else can see it") {
    pack_and_check();
    CHECK(fs.bytes_written < wanted_size / 10);
  }
  SECTION("and leaves alone one that a game has open") {
    const Bytes before = read_file(fs, paths.retained / "archive", kGiB).value_or(Bytes());
    const auto in_use = open_for_reading(fs, paths.retained / "archive");
    pack_and_check();
    Bytes after(before.size());
    in_use->read(0, after);
    CHECK((after == before));
  }
}

TEST_CASE_METHOD(RetainedFiles, "a fault while packing leaves every wanted chunk at its old place") {
  add("archive", 50, [](size_t chunk) { return chunk < 3 || chunk > 6; });
  add("small", 3, [](size_t chunk) { return chunk == 1; });
  for (const Fault fault : {Fault::error, Fault::torn_power_cut}) {
    for_each_fault(
        fault, fs, [&](FileSystem& disk) { pack_retained(disk, paths, files, wanted); },
        [&](const Aftermath& aftermath) { REQUIRE(found(aftermath.image, files) == wanted); });
  }
}

TEST_CASE("a journal that is damaged or leads outside the folder is refused") {
  MemoryFileSystem fs;
  const auto read_back = [&](const Bytes& bytes) {
    write_file(fs, "/journal", bytes);
    return error_of([&] { read_journal(fs, "/journal"); });
  };
  Bytes valid = encode_journal({.name = "n", .vacate = {{"a"}}, .place = {"b"}});
  CHECK(read_back(valid) == std::nullopt);
  valid[2] ^= 1;
  CHECK(read_back(valid) == ErrorCode::damaged);
  for (const Journal& journal :
       {Journal{.name = ".."}, Journal{.name = "n", .vacate = {{"../a"}}},
        Journal{.name = "n", .vacate = {{.path = "a", .retained_name = "../a"}}},
        Journal{.name = "n", .place = {"/a"}}, Journal{.name = "n", .overwrite = {{".shoal/state"}}}}) {
    CHECK(read_back(encode_journal(journal)) == ErrorCode::damaged);
  }
}

}  // namespace
}  // namespace shoal::testing

#include "store/object_cache.h"

#include <map>

#include "store/files.h"
#include "tests/support/faults.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

constexpr uint32_t kOwner = 1;
constexpr uint64_t kSize = 2 * kDiskBlock;
const std::atomic<bool> kGoOn{false};

Bytes content(uint64_t number) {
  return random_bytes(kSize, number);
}

Hash id_of(uint64_t number) {
  return sha256(content(number));
}

void add(ObjectCache& cache, uint64_t number, uint32_t owner = kOwner) {
  const auto draft = cache.begin({id_of(number), kSize}, owner);
  draft->file()->write(0, content(number));
  cache.keep(std::array{draft.get()});
}

// Those of the first ten that are cached, as digits.
std::string held(const ObjectCache& cache) {
  std::string digits;
  for (uint64_t number = 0; number < 10; ++number) {
    if (cache.size_of(id_of(number)) != 0) digits += std::to_string(number);
  }
  return digits;
}

struct NativeFolder {
  ~NativeFolder() { remove_tree(fs, path); }

  FileSystem& fs = native_file_system();
  const Path path = std::filesystem::temp_directory_path() / ("shoal-cache-" + random_hex(8));
};

TEST_CASE("only an object's own path names it", "[cache]") {
  const std::string path = object_path(id_of(1));
  CHECK(parse_object_path(path) == id_of(1));
  for (const std::string& other : {path + "/", "/" + path, path.substr(0, 40), "objects/zz" + path.substr(10),
                                   path.substr(0, 20) + "G" + path.substr(21), std::string()}) {
    CHECK_FALSE(parse_object_path(other));
  }
}

TEST_CASE("the cache evicts the least recently used of what is not pinned", "[cache]") {
  MemoryFileSystem disk;
  ObjectCache cache(disk, "/cache", 3 * kSize);
  cache.set_pins(kOwner, {id_of(0)});
  for (uint64_t number = 0; number < 3; ++number) add(cache, number);
  const ObjectCache::Opened reader = cache.open(id_of(2), kOwner);
  cache.touch(id_of(1), kOwner);
  add(cache, 3);
  CHECK(held(cache) == "013");
  CHECK(holds_object(*reader.file, {id_of(2), kSize}));

  cache.set_pins(2, {id_of(1), id_of(3)});
  CHECK(cache.usage().pinned == 3 * kSize);
  CHECK_THROWS_AS(add(cache, 4), DiskFull);
  CHECK(cache.remove_owned(kOwner) == 0);
  cache.set_pins(kOwner, {});
  add(cache, 4);
  CHECK(held(cache) == "134");
}

TEST_CASE("drafts hold room in the budget until they go", "[cache]") {
  MemoryFileSystem disk;
  ObjectCache cache(disk, "/cache", kSize);
  auto draft = cache.begin({id_of(0), kSize}, kOwner);
  CHECK_THROWS_AS(add(cache, 1), DiskFull);
  draft.reset();
  add(cache, 1);
  CHECK(disk.list("/cache/drafts").empty());
}

TEST_CASE("no budget lets the cache fill its disk", "[cache]") {
  MemoryFileSystem disk;
  disk.limit_free_space(1000 * kSize);
  ObjectCache cache(disk, "/cache", GENERATE(uint64_t{0}, kGiB));
  cache.reconcile(kGoOn);
  // The simulated disk charges for the folders that these add.
  for (uint64_t number = 0; number < 1100; ++number)
    catch_error(ErrorCode::disk, [&] { add(cache, number); });
  CHECK(cache.usage().objects > 700);
  CHECK(disk.free_space("/cache") > 10 * kSize);
}

TEST_CASE("a disk that something else has filled costs no object", "[cache]") {
  MemoryFileSystem disk;
  std::optional<ObjectCache> cache(std::in_place, disk, "/cache", 0);
  for (uint64_t number = 0; number < 5; ++number) add(*cache, number);
  disk.limit_free_space(0);
  CHECK_THROWS_AS(add(*cache, 5), DiskFull);
  cache.reset();
  cache.emplace(disk, "/cache", 0);
  cache->reconcile(kGoOn);
  CHECK_THROWS_AS(add(*cache, 5), DiskFull);
  CHECK(held(*cache) == "01234");
}

TEST_CASE("no fault loses a kept object, or leaves a bad one", "[cache]") {
  MemoryFileSystem start;
  {
    ObjectCache cache(start, "/cache", 0);
    add(cache, 0);
  }
  save_file(start, "/kept", as_bytes("0"));
  const auto fill = [&](MemoryFileSystem& disk) {
    ObjectCache cache(disk, "/cache", 0);
    cache.reconcile(kGoOn);
    for (uint64_t number = 1; number < 3; ++number) {
      add(cache, number);
      save_file(disk, "/kept", as_bytes(held(cache)));
    }
  };
  for (const Fault fault : kAllFaults) {
    CHECK(0 < for_each_fault(fault, start, fill, [&](const Aftermath& after) {
            INFO(after.point);
            MemoryFileSystem disk({}, after.image);
            ObjectCache cache(disk, "/cache", 0);
            cache.reconcile(kGoOn);
            CHECK(held(cache).starts_with(as_text(read_file(disk, "/kept", kKiB).value_or(Bytes()))));
            CHECK(disk.list("/cache/drafts").empty());
            for (const Path& file : files_below(disk, "/cache/objects"))
              CHECK(hash_file(disk, file).hex() == file.stem());
          }));
  }
}

TEST_CASE("a whole draft that a kill left is kept", "[cache]") {
  MemoryFileSystem disk;
  ObjectCache cache(disk, "/cache", 0);
  const auto whole = cache.begin({id_of(0), kSize}, kOwner);
  const auto part = cache.begin({id_of(1), kSize}, kOwner);
  whole->file()->write(0, content(0));
  part->file()->write(kDiskBlock, ByteView(content(1)).subspan(kDiskBlock));

  MemoryFileSystem after({}, disk.image());
  ObjectCache restarted(after, "/cache", 0);
  restarted.reconcile(kGoOn);
  CHECK(held(restarted) == "0");
}

TEST_CASE("a folder that cannot be listed does not end a start's work", "[cache]") {
  MemoryFileSystem disk;
  std::optional<ObjectCache> cache(std::in_place, disk, "/cache", 0);
  for (uint64_t number = 0; number < 3; ++number) add(*cache, number);
  cache.reset();
  cache.emplace(disk, "/cache", 0);
  disk.before_operation = [](const Operation& operation) {
    if (operation.name == "list" && operation.path.filename() == id_of(1).hex().substr(0, 2))
      fail(ErrorCode::disk, "no luck");
  };
  CHECK(error_of([&] { cache->reconcile(kGoOn); }) == ErrorCode::disk);
  CHECK(cache->is_reconciled());
  CHECK(held(*cache) == "02");
}

TEST_CASE("a check drops only what is damaged", "[cache]") {
  MemoryFileSystem disk;
  ObjectCache cache(disk, "/cache", 0);
  add(cache, 0);
  add(cache, 1);
  write_file(disk, "/cache" / Path(object_path(id_of(1))), content(2));
  CHECK(cache.check(id_of(0)));
  CHECK_FALSE(cache.check(id_of(1)));
  CHECK(held(cache) == "0");
}

TEST_CASE_METHOD(NativeFolder, "the saved index may be old or damaged", "[cache]") {
  {
    ObjectCache cache(fs, path, 0);
    for (uint64_t number = 0; number < 4; ++number) add(cache, number, 7);
    cache.save_index();
    cache.remove(std::array{id_of(1)});
    add(cache, 4);
  }
  const bool is_damaged = GENERATE(false, true);
  const Path index = files_below(fs, path / "index").at(0);
  if (is_damaged) fs.open(index, OpenMode::write, Permissions::plain)->resize(2 * kDiskBlock);

  ObjectCache cache(fs, path, 0);
  CHECK(held(cache) == (is_damaged ? "" : "0123"));
  CHECK(cache.open(id_of(4), kOwner).size == kSize);
  CHECK(cache.open(id_of(1), kOwner).file == nullptr);
  cache.reconcile(kGoOn);
  CHECK(held(cache) == "0234");
  CHECK(cache.usage().used == 4 * kSize);
  CHECK(cache.total_of(7).objects == (is_damaged ? 0 : 3));
}

TEST_CASE_METHOD(NativeFolder, "the index matches a map, whenever it is saved", "[cache]") {
  make_directories(fs, path);
  ObjectIndex index = ObjectIndex::open(fs, path);
  std::map<Hash, CachedObject> model;
  std::mt19937 random(1);
  const auto any_id = [&] { return Hash{{static_cast<uint8_t>(random() % 64)}}; };
  const auto change = [&] {
    for (int count = 0; count < 20; ++count) {
      const Hash id = any_id();
      index.put(id, model[id] = {.size = static_cast<uint32_t>(random())});
      const Hash gone = any_id();
      index.erase(gone);
      model.erase(gone);
    }
  };
  for (int round = 0; round < 30; ++round) {
    change();
    ObjectIndex copy = index;
    change();
    copy.save(fs, path);
    index.adopt(copy);

    const Hash first = any_id();
    std::vector<std::pair<Hash, CachedObject>> scanned;
    index.scan(first, [&](const Hash& id, const CachedObject& object) {
      scanned.emplace_back(id, object);
      return true;
    });
    CHECK((scanned == decltype(scanned)(model.lower_bound(first), model.end())));
    CHECK(index.find(first).has_value() == model.contains(first));
  }
}

}  // namespace
}  // namespace shoal::testing

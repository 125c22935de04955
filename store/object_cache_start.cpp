// How a cache is opened, and brought into line with what the last run left.
#include <algorithm>
#include <array>

#include "protocol/limits.h"
#include "store/files.h"
#include "store/object_cache.h"

namespace shoal {
namespace {

constexpr std::string_view kMarker = "shoal-node";
constexpr std::string_view kFormat = "1\n";
// A rebuild saves the index this often, so that its memory stays small.
constexpr size_t kMostChanges = 150'000;

std::unique_ptr<Lock> open_folder(FileSystem& fs, const Path& root) {
  make_directories(fs, root);
  std::unique_ptr<Lock> lock = fs.try_lock(root, LockMode::exclusive);
  if (!lock)
    fail(ErrorCode::busy, "another node uses {}; stop it, or give this one its own cache", to_utf8(root));
  if (!fs.info(root / kMarker).exists()) {
    for (const std::string& name : fs.list(root)) {
      if (name == "lost+found" || name.starts_with(kMarker)) continue;
      fail(ErrorCode::usage, "{} holds files and is no node's cache; give an empty or a new folder",
           to_utf8(root));
    }
    save_file(fs, root / kMarker, as_bytes(kFormat));
  } else if (read_file(fs, root / kMarker, kKiB) != to_bytes(as_bytes(kFormat))) {
    fail(ErrorCode::usage, "the cache in {} has another format; upgrade Shoal, or give a new folder",
         to_utf8(root));
  }
  for (const char* name : {"objects", "drafts", "index", "titles"}) fs.make_directory(root / name);
  settle_directory(fs, root);
  return lock;
}

std::optional<Hash> id_in(std::string_view name) {
  return parse_object_path(fmt::format("objects/{:.2}/{}", name, name));
}

}  // namespace

ObjectCache::ObjectCache(FileSystem& fs, const Path& root, uint64_t budget)
    : fs_(fs),
      root_(fs.resolve(root)),
      wanted_budget_(budget),
      lock_(open_folder(fs, root_)),
      old_drafts_(fs.list(root_ / "drafts")),
      ledger_(ObjectIndex::open(fs, root_ / "index")) {
  choose_budget();
}

void ObjectCache::choose_budget() {
  const uint64_t used = usage().used;
  const uint64_t disk = used + drafts_room_ + fs_.free_space(root_);
  // A disk that something else has filled is no reason to give up what is cached.
  const uint64_t most = std::max(used, disk - disk / (wanted_budget_ == 0 ? 10 : 25));
  const std::lock_guard lock(mutex_);
  counts_.budget = wanted_budget_ == 0 ? most : std::min(wanted_budget_, most);
}

void ObjectCache::reconcile(const std::atomic<bool>& stop) {
  std::optional<Error> failure = catch_error(ErrorCode::disk, [&] { recover_drafts(stop); });
  for (unsigned first_byte = 0; first_byte <= 0xff; ++first_byte) {
    if (stop) return;
    const auto error =
        catch_error(ErrorCode::disk, [&] { reconcile_folder(static_cast<uint8_t>(first_byte)); });
    if (!failure) failure = error;
  }
  is_reconciled_ = true;
  const std::lock_guard changing(changing_);
  choose_budget();
  evict_for(0);
  if (failure) throw Error(*failure);
}

void ObjectCache::recover_drafts(const std::atomic<bool>& stop) {
  for (const std::string& name : old_drafts_) {
    if (stop) return;
    const Path path = root_ / "drafts" / to_path(name);
    const FileInfo info = fs_.info(path);
    const std::optional<Hash> id = id_in(name.substr(0, name.find('.')) + ".bin");
    if (id && info.type == FileType::file && info.size <= limits::kObjectSize &&
        holds_object(*open_for_reading(fs_, path), {*id, info.size})) {
      fs_.sync(std::array{path});
      const std::lock_guard changing(changing_);
      give_name(path, *id, 0);
    } else {
      remove_tree(fs_, path);
    }
  }
}

void ObjectCache::reconcile_folder(uint8_t first_byte) {
  const Hash first{{first_byte}};
  const Path folder = path_of(first).parent_path();
  std::vector<Hash> on_disk;
  if (fs_.info(folder).type == FileType::directory) {
    for (const std::string& name : fs_.list(folder)) {
      if (const std::optional<Hash> id = id_in(name)) on_disk.push_back(*id);
    }
  }
  std::sort(on_disk.begin(), on_disk.end());

  std::vector<Hash> indexed;
  std::unique_lock lock(mutex_);
  ledger_.index().scan(first, [&](const Hash& id, const CachedObject&) {
    if (id.bytes[0] == first_byte) indexed.push_back(id);
    return id.bytes[0] == first_byte;
  });
  const bool is_large = ledger_.index().change_count() > kMostChanges;
  lock.unlock();

  std::vector<Hash> in_doubt;
  std::set_symmetric_difference(on_disk.begin(), on_disk.end(), indexed.begin(), indexed.end(),
                                back_inserter(in_doubt));
  for (const Hash& id : in_doubt) settle(id);
  if (is_large) catch_error(ErrorCode::disk, [&] { save_index(); });
}

void ObjectCache::save_index() {
  std::unique_lock lock(mutex_);
  if (ledger_.index().change_count() == 0) return;
  ObjectIndex copy = ledger_.index();
  lock.unlock();
  copy.save(fs_, root_ / "index");
  lock.lock();
  ledger_.index().adopt(copy);
}

}  // namespace shoal

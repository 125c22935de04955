#include "store/object_cache.h"

#include <algorithm>
#include <utility>

#include "protocol/limits.h"
#include "protocol/text.h"
#include "store/files.h"

namespace shoal {
namespace {

// Part of the disk stays free for the index, the titles' records and whatever else lives there.
constexpr uint64_t kLargestMargin = 256 * kMiB;
constexpr uint64_t kMarginsPerDisk = 50;

}  // namespace

std::optional<Hash> parse_object_path(std::string_view path) {
  constexpr size_t kStart = std::string_view("objects/ab/").size();
  constexpr std::string_view kDigits = "0123456789abcdef";
  Hash id;
  if (path.size() < kStart + 2 * sizeof id) return std::nullopt;
  for (size_t at = 0; at < sizeof id; ++at) {
    id.bytes[at] = static_cast<uint8_t>(kDigits.find(path[kStart + 2 * at]) << 4 |
                                        kDigits.find(path[kStart + 2 * at + 1]));
  }
  return object_path(id) == path ? std::optional(id) : std::nullopt;
}

bool holds_object(File& file, const ObjectRef& object) {
  Bytes buffer(std::min(object.size, 256 * kKiB));
  Hasher hasher;
  catch_error(ErrorCode::disk, [&] {
    for (uint64_t offset = 0; offset < object.size; offset += buffer.size()) {
      buffer.resize(std::min<uint64_t>(buffer.size(), object.size - offset));
      hasher.add({buffer.data(), file.read(offset, buffer)});
    }
  });
  return hasher.finish() == object.id;
}

ObjectCache::Draft::Draft(ObjectCache& cache, const Hash& id, uint32_t owner, uint64_t room)
    : cache_(cache),
      id_(id),
      owner_(owner),
      room_(room),
      path_(cache.root_ / "drafts" / (id.hex() + "." + random_hex(4))) {
  cache.drafts_room_ += room;
}

ObjectCache::Draft::~Draft() {
  if (room_ == 0) return;
  cache_.drafts_room_ -= room_;
  try {
    cache_.fs_.remove(path_);
  } catch (...) {  // NOLINT(bugprone-empty-catch): the next start removes it
  }
}

std::optional<CachedObject> ObjectCache::find(const Hash& id) const {
  const std::lock_guard lock(mutex_);
  return ledger_.index().find(id);
}

std::optional<CachedObject> ObjectCache::use(const Hash& id, uint32_t owner) {
  if (!is_reconciled_ && !find(id)) settle(id);
  const std::lock_guard lock(mutex_);
  std::optional<CachedObject> object = ledger_.index().find(id);
  if (object)
    ledger_.set(id, CachedObject{object->size, object->owner == 0 ? owner : object->owner, ledger_.now()});
  return object;
}

void ObjectCache::settle(const Hash& id) {
  const std::lock_guard changing(changing_);
  const FileInfo info = fs_.info(path_of(id));
  const std::optional<CachedObject> known = find(id);
  const bool is_object = info.type == FileType::file && info.size > 0 && info.size <= limits::kObjectSize &&
                         (!known || known->size == info.size);
  if (info.exists() && !is_object) remove_tree(fs_, path_of(id));
  const std::lock_guard lock(mutex_);
  if (!is_object) {
    if (info.exists()) ++counts_.damaged;
    ledger_.set(id, std::nullopt);
  } else if (!known) {
    const int64_t used_at = std::min(info.modified_ns / 1000, ledger_.now());
    ledger_.set(id, CachedObject{static_cast<uint32_t>(info.size), 0, used_at});
  }
}

ObjectCache::Opened ObjectCache::open(const Hash& id, uint32_t owner) {
  const std::optional<CachedObject> object = use(id, owner);
  if (!object) return {};
  std::shared_ptr<File> file;
  catch_error(ErrorCode::disk, [&] { file = open_for_reading(fs_, path_of(id)); });
  if (file && file->info().size == object->size) return {std::move(file), object->size};
  settle(id);
  if (!find(id)) return {};
  return {open_for_reading(fs_, path_of(id)), object->size};
}

bool ObjectCache::touch(const Hash& id, uint32_t owner) {
  if (!is_reconciled_) settle(id);
  return use(id, owner).has_value();
}

bool ObjectCache::contains(const Hash& id) {
  if (!is_reconciled_ && !find(id)) catch_error(ErrorCode::disk, [&] { settle(id); });
  return find(id).has_value();
}

void ObjectCache::claim(std::span<const ObjectRef> objects, uint32_t owner) {
  for (const ObjectRef& object : objects) {
    if (!is_reconciled_) settle(object.id);
    const std::lock_guard lock(mutex_);
    const std::optional<CachedObject> known = ledger_.index().find(object.id);
    if (known && known->owner == 0) ledger_.set(object.id, CachedObject{known->size, owner, known->used_at});
  }
}

uint64_t ObjectCache::cached_bytes(std::span<const ObjectRef> objects) const {
  uint64_t bytes = 0;
  for (const ObjectRef& object : objects) bytes += find(object.id) ? object.size : 0;
  return bytes;
}

std::unique_ptr<ObjectCache::Draft> ObjectCache::begin(const ObjectRef& object, uint32_t owner) {
  const uint64_t room = room_for(std::max<uint64_t>(object.size, 1));
  std::unique_lock changing(changing_);
  if (!is_reconciled_) choose_budget();
  const CacheUsage now = usage();
  if (now.pinned + drafts_room_ + room > now.budget) {
    throw DiskFull(
        fmt::format("the cache's budget of {} is taken by what is pinned or on its way; unpin something, or "
                    "raise the budget",
                    format_size(now.budget)));
  }
  const uint64_t free = fs_.free_space(root_);
  const uint64_t to_evict = std::max(now.used + drafts_room_ + room, now.budget) - now.budget;
  const uint64_t margin = std::min(kLargestMargin, (now.used + free) / kMarginsPerDisk);
  if (free < margin || free + to_evict < room + margin) {
    throw DiskFull(fmt::format("the disk of {} is full; free some space, or purge a title", to_utf8(root_)));
  }
  evict_for(room);
  std::unique_ptr<Draft> draft(new Draft(*this, object.id, owner, room));
  changing.unlock();
  draft->file_ = fs_.open(draft->path_, OpenMode::create_new, Permissions::plain);
  draft->file_->reserve(object.size);
  return draft;
}

void ObjectCache::evict_for(uint64_t room) {
  for (;;) {
    std::unique_lock lock(mutex_);
    if (ledger_.used_room() + drafts_room_ + room <= counts_.budget) return;
    const std::optional<Hash> oldest = ledger_.oldest();
    if (!oldest) return;
    ++counts_.evicted;
    lock.unlock();
    drop(*oldest);
  }
}

uint64_t ObjectCache::drop(const Hash& id) {
  fs_.remove(path_of(id));
  const std::lock_guard lock(mutex_);
  const uint64_t size = ledger_.index().find(id).value_or(CachedObject{}).size;
  ledger_.set(id, std::nullopt);
  return size;
}

void ObjectCache::keep(std::span<Draft* const> drafts) {
  std::vector<Path> paths;
  for (const Draft* draft : drafts) paths.push_back(draft->path_);
  fs_.sync(paths);
  paths = {root_ / "objects"};
  for (Draft* draft : drafts) {
    const std::lock_guard changing(changing_);
    give_name(draft->path_, draft->id_, draft->owner_);
    drafts_room_ -= std::exchange(draft->room_, 0);
    paths.push_back(path_of(draft->id_).parent_path());
  }
  fs_.sync(paths);
}

void ObjectCache::give_name(const Path& draft, const Hash& id, uint32_t owner) {
  const auto size = static_cast<uint32_t>(fs_.info(draft).size);
  fs_.make_directory(path_of(id).parent_path());
  fs_.rename(draft, path_of(id));
  const std::lock_guard lock(mutex_);
  ledger_.set(id, CachedObject{size, owner, ledger_.now()});
}

void ObjectCache::set_pins(uint32_t owner, std::vector<Hash> ids) {
  const std::scoped_lock locks(changing_, mutex_);
  ledger_.set_pins(owner, std::move(ids));
}

uint64_t ObjectCache::remove(std::span<const Hash> ids) {
  uint64_t freed = 0;
  for (const Hash& id : ids) {
    const std::lock_guard changing(changing_);
    // Pins change only while both locks are held.
    if (!ledger_.is_pinned(id)) freed += drop(id);
  }
  return freed;
}

uint64_t ObjectCache::remove_owned(uint32_t owner) {
  std::vector<Hash> ids;
  std::unique_lock lock(mutex_);
  ledger_.index().scan({}, [&](const Hash& id, const CachedObject& object) {
    if (object.owner == owner) ids.push_back(id);
    return true;
  });
  lock.unlock();
  return remove(ids);
}

bool ObjectCache::check(const Hash& id) {
  if (!find(id)) return true;
  settle(id);
  const std::optional<CachedObject> object = find(id);
  if (!object) return false;
  const bool is_whole = holds_object(*open_for_reading(fs_, path_of(id)), {id, object->size});
  const std::lock_guard changing(changing_);
  if (!is_whole) drop(id);
  const std::lock_guard lock(mutex_);
  ++counts_.checked;
  if (!is_whole) ++counts_.damaged;
  return is_whole;
}

std::optional<std::pair<Hash, CachedObject>> ObjectCache::next_after(const Hash& id) const {
  std::optional<std::pair<Hash, CachedObject>> next;
  const std::lock_guard lock(mutex_);
  ledger_.index().scan(id, [&](const Hash& other, const CachedObject& object) {
    if (other != id) next.emplace(other, object);
    return !next;
  });
  return next;
}

CacheUsage ObjectCache::usage() const {
  const std::lock_guard lock(mutex_);
  CacheUsage usage = counts_;
  usage.used = ledger_.used_room();
  usage.pinned = ledger_.pinned_room();
  usage.objects = ledger_.object_count();
  usage.generation = ledger_.generation();
  return usage;
}

CacheTotal ObjectCache::total_of(uint32_t owner) const {
  const std::lock_guard lock(mutex_);
  return ledger_.total_of(owner);
}

}  // namespace shoal

#include "store/preload.h"

#include <algorithm>
#include <set>

#include "protocol/parse_integer.h"
#include "store/preload.pb.h"
#include "store/record.h"

namespace shoal {
namespace {

constexpr std::string_view kRecordSuffix = ".record";

}  // namespace

Path PreloadFolder::record_path(const Hash& release) const {
  return root_ / InstallPaths::short_name(release).append(kRecordSuffix);
}

Path PreloadFolder::slice_path(const Hash& object, uint64_t offset) const {
  return root_ / InstallPaths::short_name(object) / std::to_string(offset);
}

std::optional<PreloadRecord> PreloadFolder::read_record_at(const Path& path) const {
  std::optional<PreloadRecord> found;
  catch_error(ErrorCode::damaged, [&] {
    const auto message = read_record<wire::Preload>(fs_, path);
    if (!message) return;
    PreloadRecord record{.offer = from_wire(message->offer()),
                         .base = Hash::from_raw(message->base()),
                         .size = message->size(),
                         .by_patch = message->by_patch(),
                         .complete = message->complete()};
    for (const std::string& id : message->objects()) record.objects.push_back(Hash::from_raw(id));
    for (const auto& torrent : message->torrents()) record.torrents.push_back(from_wire(torrent));
    found = std::move(record);
  });
  return found;
}

std::optional<PreloadRecord> PreloadFolder::record_of(const Hash& release) const {
  return read_record_at(record_path(release));
}

std::vector<PreloadRecord> PreloadFolder::records() const {
  std::vector<PreloadRecord> records;
  if (!exists()) return records;
  for (const std::string& name : fs_.list(root_)) {
    if (auto record = name.ends_with(kRecordSuffix) ? read_record_at(root_ / to_path(name)) : std::nullopt)
      records.push_back(std::move(*record));
  }
  return records;
}

void PreloadFolder::save(const PreloadRecord& record) {
  wire::Preload message;
  to_wire(record.offer, message.mutable_offer());
  message.set_base(record.base.raw());
  for (const ObjectRef& torrent : record.torrents) to_wire(torrent, message.add_torrents());
  message.set_size(record.size);
  message.set_by_patch(record.by_patch);
  message.set_complete(record.complete);

  make_directories(fs_, root_);
  std::vector<Path> unsynced{root_};
  for (const Hash& object : record.objects) {
    message.add_objects(object.raw());
    const Path folder = slice_path(object, 0).parent_path();
    fs_.make_directory(folder);
    if (!record.complete) continue;
    unsynced.push_back(folder);
    for (const Path& slice : files_below(fs_, folder)) unsynced.push_back(slice);
  }
  fs_.sync(unsynced);
  save_file(fs_, record_path(record.offer.release), encode_record(message));
}

bool PreloadFolder::has_slice(const Part& slice) const {
  return fs_.info(slice_path(slice.object.id, slice.extent.offset)).size >= slice.extent.size;
}

void PreloadFolder::write_slice(const Part& slice, ByteView bytes) {
  const auto file =
      fs_.open(slice_path(slice.object.id, slice.extent.offset), OpenMode::create, Permissions::plain);
  file->write(0, bytes);
  file->start_flush({0, bytes.size()});
}

bool PreloadFolder::read(const Hash& object, uint64_t offset, MutableBytes to) const {
  const Path folder = slice_path(object, 0).parent_path();
  if (fs_.info(folder).type != FileType::directory) return false;
  catch_error(ErrorCode::disk, [&] {
    std::set<uint64_t> starts;
    for (const std::string& name : fs_.list(folder)) {
      if (const auto start = parse_integer<uint64_t>(name)) starts.insert(*start);
    }
    while (!to.empty()) {
      auto start = starts.upper_bound(offset);
      if (start == starts.begin()) return;
      --start;
      const size_t count = open_for_reading(fs_, slice_path(object, *start))->read(offset - *start, to);
      if (count == 0) return;
      offset += count;
      to = to.subspan(count);
    }
  });
  return to.empty();
}

void PreloadFolder::keep_only(std::span<const Hash> releases) {
  if (!exists()) return;
  std::set<Path> keep;
  for (const PreloadRecord& record : records()) {
    const Path path = record_path(record.offer.release);
    // First, so that no record calls complete what is half deleted.
    if (std::ranges::count(releases, record.offer.release) == 0) {
      fs_.remove(path);
      continue;
    }
    keep.insert(path);
    for (const Hash& object : record.objects) keep.insert(slice_path(object, 0).parent_path());
  }
  for (const std::string& name : fs_.list(root_)) {
    if (!keep.contains(root_ / to_path(name))) remove_tree(fs_, root_ / to_path(name));
  }
  if (keep.empty()) fs_.remove(root_);
}

}  // namespace shoal

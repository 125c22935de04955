#include "engine/export/copy_objects.h"

#include "engine/runtime/parallel.h"

namespace shoal {
namespace {

constexpr uint64_t kBytesBetweenCommits = 256 * kMiB;
// More would only make a slow disk seek.
constexpr unsigned kMostWorkers = 2;

uint64_t size_of(std::span<const ObjectRef> objects) {
  uint64_t size = 0;
  for (const ObjectRef& object : objects) size += object.size;
  return size;
}

// It hashes what is there, because cheap disks rot and get pulled out.
std::vector<ObjectRef> find_missing(Context& context, std::span<const ObjectRef> objects, const Path& root) {
  context.progress.begin(Phase::checking, size_of(objects));
  std::vector<uint8_t> is_present(objects.size());
  const auto check = [&](size_t index, unsigned) {
    const ObjectRef& object = objects[index];
    const Path path = root / object_path(object.id);
    const FileInfo info = context.fs.info(path);
    if (info.type == FileType::file && info.size == object.size)
      catch_error(ErrorCode::disk, [&] { is_present[index] = hash_file(context.fs, path) == object.id; });
    if (info.exists() && is_present[index] == 0)
      context.log(LogLevel::warning, "{} is damaged, and is copied again", to_utf8(path));
    context.progress.done += object.size;
  };
  parallel_for(context, objects.size(), check, kMostWorkers);
  std::vector<ObjectRef> missing;
  for (size_t index = 0; index < objects.size(); ++index) {
    if (is_present[index] == 0) missing.push_back(objects[index]);
  }
  return missing;
}

}  // namespace

CopiedBytes copy_objects(Context& context, Source& source, std::span<const ObjectRef> objects,
                         FolderWriter& writer) {
  const std::vector<ObjectRef> missing = find_missing(context, objects, writer.root());
  const uint64_t needed = size_of(missing);
  if (const uint64_t free = context.fs.free_space(writer.root()); free < needed) {
    fail(ErrorCode::disk, "{} has {} free and needs {}; make room, or choose fewer channels",
         to_utf8(writer.root()), format_size(free), format_size(needed));
  }

  context.progress.begin(Phase::copying, needed);
  for (auto next = missing.begin(); next != missing.end();) {
    std::vector<Part> batch;
    for (uint64_t size = 0; next != missing.end() && size < kBytesBetweenCommits; size += next++->size)
      batch.push_back({*next, {0, next->size}});
    const auto store = [&](size_t index, ByteView bytes, unsigned) {
      check_hash(bytes, batch[index].object.id);
      writer.add_object(bytes);
    };
    source.read_parts(batch, store, {.max_workers = kMostWorkers, .counts_as_progress = true});
    writer.commit_objects();
  }
  return {.copied = needed, .present = size_of(objects) - needed};
}

}  // namespace shoal

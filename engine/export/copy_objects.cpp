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

// It checks what is there, because cheap disks rot and get pulled out.
std::vector<ObjectRef> find_missing(Context& context, std::span<const ObjectRef> objects, OwnRepository& in) {
  const std::map<Hash, uint64_t> listed = list_objects(in.storage());
  context.progress.begin(Phase::checking, size_of(objects));
  std::vector<uint8_t> is_present(objects.size());
  const auto check = [&](size_t index, unsigned) {
    const ObjectRef& object = objects[index];
    if (listed.contains(object.id) && !in.ledger().condemned.contains(object.id)) {
      is_present[index] = in.storage().holds(object);
      if (is_present[index] == 0)
        context.log(LogLevel::warning, "{}/{} is damaged, and is copied again", in.name(),
                    object_path(object.id));
    }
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
                         OwnRepository& to) {
  RepositoryWriter& writer = to.writer();
  const std::vector<ObjectRef> missing = find_missing(context, objects, to);
  const uint64_t needed = size_of(missing);
  if (const uint64_t free = to.storage().free_space(); free < needed) {
    fail(ErrorCode::disk, "{} has {} free and needs {}; make room, or choose fewer channels", to.name(),
         format_size(free), format_size(needed));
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

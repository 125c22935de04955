#include "engine/publish/catalogue.h"

#include <mutex>
#include <numeric>

#include "engine/runtime/parallel.h"

namespace shoal {

void Catalogue::add(StoredRelease& stored) {
  const std::vector<Chunk>& listed = stored.release.manifest.chunks;
  std::vector<uint32_t> positions(listed.size());
  std::iota(positions.begin(), positions.end(), 0);
  stored.remote.locate(listed, positions);

  std::vector<uint32_t> numbers;
  for (uint32_t i = 0; i < stored.remote.blocks().size(); ++i) {
    numbers.push_back(stored_blocks_.add(stored.remote.blocks()[i]));
    if (numbers.back() == blocks.size()) blocks.push_back(stored.remote.blocks()[i]);
  }
  for (const uint32_t position : positions) {
    const Location location = stored.remote.location(position);
    chunks.try_emplace(listed[position].id, Location{numbers[location.block], location.offset});
  }
}

std::vector<Location> Catalogue::locate(std::span<const Chunk> wanted) const {
  std::vector<Location> locations;
  locations.reserve(wanted.size());
  for (const Chunk& chunk : wanted) locations.push_back(chunks.at(chunk.id));
  return locations;
}

size_t Catalogue::forget_damaged_packs(Context& context, Storage& storage, const Manifest& manifest) {
  const auto stored_pack = [&](Location location) {
    return is_stored(location.block) ? &blocks[location.block].stored.object : nullptr;
  };
  std::vector<ObjectRef> packs;
  uint64_t total = 0;
  for (const Chunk& chunk : manifest.chunks) {
    const ObjectRef* pack = stored_pack(chunks.at(chunk.id));
    if (pack == nullptr || !checked_packs_.insert(pack->id).second) continue;
    packs.push_back(*pack);
    total += pack->size;
  }

  std::mutex mutex;
  std::unordered_set<Hash> damaged;
  context.progress.begin(Phase::checking, total);
  parallel_for(context, packs.size(), [&](size_t index, unsigned) {
    const bool is_whole = storage.holds(packs[index]);
    context.progress.done += packs[index].size;
    if (is_whole) return;
    context.log(LogLevel::warning, "{}/{} is missing or damaged; releases that use it cannot be installed",
                storage.name(), object_path(packs[index].id));
    const std::lock_guard lock(mutex);
    damaged.insert(packs[index].id);
  });
  if (damaged.empty()) return 0;
  std::erase_if(chunks, [&](const auto& known) {
    const ObjectRef* pack = stored_pack(known.second);
    return pack != nullptr && damaged.contains(pack->id);
  });
  return damaged.size();
}

}  // namespace shoal

#include "engine/seal/preload_plan.h"

#include <algorithm>
#include <map>
#include <set>

#include "engine/repository/remote_release.h"
#include "engine/swarm/release_torrent.h"

namespace shoal {
namespace {

// An object, and an offset in it.
using Place = std::pair<Hash, uint64_t>;

Place place_of(const Part& part) {
  return {part.object.id, part.extent.offset};
}

struct Lacking {
  std::map<Place, Part> blocks;
  uint64_t stored_size = 0;
  uint64_t plain_size = 0;
};

// Whether `held`, which ascend, leave no gap in `wanted`.
bool covers(std::span<const Extent> held, Extent wanted) {
  uint64_t reached = wanted.offset;
  for (const Extent& extent : held) {
    if (extent.offset <= reached) reached = std::max(reached, extent.end());
  }
  return reached >= wanted.end();
}

// Chunks that lie in the same place are the same, which is all that can be told of them without a key.
Lacking find_lacking(Context& context, Source& source, RemoteRelease& locked,
                     const std::optional<Offer>& installed) {
  std::map<Place, std::vector<Extent>> held;
  const auto lost = catch_error(ErrorCode::unavailable, [&] {
    if (!installed) return;
    for (const BlockRun& run : RemoteRelease(context, source, *installed).block_runs())
      held[place_of(run.block.stored)].push_back(run.plain);
  });
  if (lost)
    context.log(LogLevel::warning, "preloading a whole release, not only what is new: {}", lost->what());
  for (auto& block : held) std::ranges::sort(block.second, {}, &Extent::offset);

  Lacking lacking;
  for (const BlockRun& run : locked.block_runs()) {
    const Part& stored = run.block.stored;
    if (covers(held[place_of(stored)], run.plain)) continue;
    lacking.plain_size += run.plain.size;
    if (lacking.blocks.emplace(place_of(stored), stored).second) lacking.stored_size += stored.extent.size;
  }
  return lacking;
}

bool overlaps(const std::map<Place, Part>& blocks, const Part& slice) {
  auto block = blocks.lower_bound({slice.object.id, slice.extent.end()});
  if (block == blocks.begin()) return false;
  --block;
  return block->second.object.id == slice.object.id && block->second.extent.end() > slice.extent.offset;
}

class Planner {
 public:
  explicit Planner(Source& source) : source_(source), plan_{.batches = {Slices()}} {}

  uint64_t size() const { return plan_.record.size; }

  void add_whole(const ObjectRef& object) {
    if (objects_.contains(object.id)) return;
    Slices& whole = plan_.batches.front();
    whole.parts.push_back({object, {0, object.size}});
    whole.ids.push_back({object.id, static_cast<uint32_t>(object.size)});
    need(whole, static_cast<uint32_t>(whole.parts.size() - 1));
  }

  void add_slices(const TorrentRef& named, const std::function<bool(const Part&)>& is_needed) {
    add_whole(named.object);
    plan_.record.torrents.push_back(named.object);
    Torrent torrent = fetch_torrent(source_, named).value();
    Slices& slices = plan_.batches.emplace_back(Slices{.parts = slice_parts(torrent), .ids = torrent.slices});
    slices.torrent = std::move(torrent);
    for (uint32_t slice = 0; slice < slices.parts.size(); ++slice) {
      if (is_needed(slices.parts[slice])) need(slices, slice);
    }
  }

  PreloadPlan finish(const Offer& locked, const std::optional<Offer>& installed, bool by_patch,
                     uint64_t plain_size) {
    add_whole(locked.layout);
    plan_.record.offer = locked;
    plan_.record.base = installed ? installed->release : Hash();
    plan_.record.objects.assign(objects_.begin(), objects_.end());
    plan_.record.by_patch = by_patch;
    plan_.plain_size = plain_size;
    return std::move(plan_);
  }

 private:
  void need(Slices& slices, uint32_t slice) {
    slices.needed.push_back(slice);
    objects_.insert(slices.parts[slice].object.id);
    plan_.record.size += slices.parts[slice].extent.size;
  }

  Source& source_;
  PreloadPlan plan_;
  std::set<Hash> objects_;
};

}  // namespace

PreloadPlan plan_preload(Context& context, Source& source, const Offer& locked,
                         const std::optional<Offer>& installed) {
  RemoteRelease remote(context, source, locked);
  const Layout& layout = remote.layout();
  std::vector<PatchRef> chain;
  if (installed && context.patch_workers() > 0)
    chain = find_patch_chain(layout, installed->release, locked.release);
  // A patch with no torrent has no segments either.
  if (!std::ranges::all_of(chain, [](const PatchRef& patch) { return patch.torrent.has_value(); }))
    chain.clear();

  Planner patches(source);
  for (const PatchRef& patch : chain) {
    patches.add_whole(patch.header);
    patches.add_slices(patch.torrent.value(), [](const Part&) { return true; });
  }

  const Lacking lacking = find_lacking(context, source, remote, installed);
  // A publisher keeps a patch only if it beats the packs.
  const bool by_patch = chain.size() == 1 || (!chain.empty() && patches.size() < lacking.stored_size);
  Planner packs(source);
  Planner& chosen = by_patch ? patches : packs;
  // Even beside a patch, which tells no ids of the groups that an install leaves out.
  for (const Block& block : layout.metadata) chosen.add_whole(block.stored.object);
  if (!by_patch && layout.pack_torrent) {
    packs.add_slices(*layout.pack_torrent,
                     [&](const Part& slice) { return overlaps(lacking.blocks, slice); });
  } else if (!by_patch) {
    for (const auto& block : lacking.blocks) packs.add_whole(block.second.object);
  }
  return chosen.finish(locked, installed, by_patch, lacking.plain_size);
}

}  // namespace shoal

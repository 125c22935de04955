#include "engine/publish/download_costs.h"

#include <unordered_set>

#include "engine/repository/objects.h"
#include "protocol/patch_header.h"

namespace shoal {
namespace {

// The stored size of the metadata blocks that hold pages which `from` lacks, and of all location pages.
uint64_t metadata_cost(const Manifest& from, const Manifest& to, const Layout& layout) {
  std::unordered_set<Hash> known;
  for (const ByteView stream : {ByteView(from.entry_list), as_bytes(from.chunks)}) {
    PageTree(stream).for_each_page([&](const Hash& id, ByteView) { known.insert(id); });
  }
  std::vector<bool> needed(layout.metadata.size(), true);
  std::fill_n(needed.begin(), layout.first_location_block(), false);
  size_t block = 0;
  uint64_t offset = 0;
  for (const ByteView stream : {ByteView(to.entry_list), as_bytes(to.chunks)}) {
    PageTree(stream).for_each_page([&](const Hash& id, ByteView page) {
      if (page.empty() || block == needed.size()) return;
      if (!known.contains(id)) needed[block] = true;
      offset += page.size();
      if (offset < layout.metadata[block].plain_size) return;
      ++block;
      offset = 0;
    });
  }
  uint64_t cost = 0;
  for (size_t i = 0; i < needed.size(); ++i) cost += needed[i] ? layout.metadata[i].stored.extent.size : 0;
  return cost;
}

Costs costs_from(const Manifest& from, StoredRelease& to) {
  const Manifest& manifest = to.release.manifest;
  const DownloadPlan plan =
      to.remote.plan_download(manifest.chunks, compare_manifests(from, manifest).new_chunks);
  Costs costs{plan.bytes + metadata_cost(from, manifest, to.remote.layout())};
  std::vector<uint64_t> by_entry(manifest.entries.size());
  for (size_t i = 0; i < plan.items.size(); ++i) {
    uint64_t used = 0;
    for (const uint32_t chunk : plan.items[i].chunks) used += manifest.chunks[chunk].size;
    for (const uint32_t chunk : plan.items[i].chunks) {
      by_entry[manifest.entry_of(chunk)] += plan.parts[i].extent.size * manifest.chunks[chunk].size / used;
    }
  }
  for (size_t i = 0; i < by_entry.size(); ++i) {
    if (by_entry[i] > 0)
      costs.by_path.emplace_hint(costs.by_path.end(), manifest.entries[i].path, by_entry[i]);
  }
  return costs;
}

}  // namespace

void settle_troubles(const Manifest& from, const Manifest& to, Costs& costs) {
  constexpr uint64_t kLeastExplained = 8 * kKiB;
  constexpr uint64_t kLeastScrambled = 256 * kKiB;
  std::erase_if(costs.troubles, [&](const auto& trouble) {
    const auto cost = costs.by_path.find(trouble.first);
    return trouble.second != container::Trouble::slow_to_rebuild &&
           (cost == costs.by_path.end() || cost->second < kLeastExplained);
  });
  for (const auto& [path, cost] : costs.by_path) {
    if (cost < kLeastScrambled) continue;
    const auto before = find_entry(from.entries, path);
    const auto after = find_entry(to.entries, path);
    // A file that grew had to cost that much.
    if (before && after && cost >= to.entries[*after].size / 4 * 3 && from.entries[*before].size >= cost / 2)
      costs.troubles.try_emplace(path, container::Trouble::scrambled);
  }
}

uint64_t install_cost(StoredRelease& release) {
  return costs_from({}, release).total + encode_layout(release.remote.layout()).size();
}

Costs pack_costs(const StoredRelease& from, StoredRelease& to) {
  return costs_from(from.release.manifest, to);
}

UpdateCosts update_costs(Source& source, const StoredRelease& from, StoredRelease& to, const Layout& layout) {
  UpdateCosts update{from.release.header.version};
  if (from.release.id == to.release.id) return update;
  const uint64_t root = encode_layout(layout).size();
  update.best = pack_costs(from, to);
  update.without_patches = update.best.total += root;

  const std::vector<PatchRef> chain = find_patch_chain(layout, from.release.id, to.release.id);
  Costs patched{root};
  for (const PatchRef& patch : chain) {
    Bytes opened;
    const Costs step = decode_costs(to.remote.keys().open(fetch_object(source, patch.costs), opened));
    patched.total += step.total;
    for (const auto& [path, cost] : step.by_path) patched.by_path[path] += cost;
    for (const auto& [path, trouble] : step.troubles) patched.troubles[path] = trouble;
  }
  update.best.troubles = patched.troubles;
  if (!chain.empty() && patched.total < update.best.total) {
    update.best = std::move(patched);
    update.patches = chain.size();
  }
  return update;
}

}  // namespace shoal

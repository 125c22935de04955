#include "engine/publish/patch_scopes.h"

#include <algorithm>
#include <map>

namespace shoal {
namespace {

// Every group's search reads its files again, so those of other groups get a budget.
constexpr uint64_t kLeastBudget = 64 * kMiB;
constexpr uint64_t kBudgetPerNewByte = 32;

// A chunk that several groups have goes to one that everybody holds, if it can.
std::map<uint32_t, PatchScope> by_group(const Release& to, const ManifestDifference& difference,
                                        size_t old_count) {
  const auto group_at = [&](uint32_t position) {
    return to.manifest.entries[to.manifest.entry_of(position)].group;
  };
  const std::vector<bool> everybody_holds = groups_held_with(to.header.groups, 0);
  std::vector<uint32_t> homes = difference.new_chunks;
  uint32_t position = 0;
  for (const ChunkRun& run : difference.runs) {
    for (uint32_t chunk = run.first; chunk < run.end(); ++chunk, ++position) {
      if (chunk < old_count) continue;
      uint32_t& home = homes[chunk - old_count];
      if (home != position && !everybody_holds[group_at(home)] && everybody_holds[group_at(position)])
        home = position;
    }
  }
  std::ranges::sort(homes);
  std::map<uint32_t, PatchScope> scopes;
  for (const uint32_t home : homes) scopes[group_at(home)].positions.push_back(home);
  return scopes;
}

// For each old entry: whether it has a chunk that the new release lacks.
std::vector<bool> edited_files(const Manifest& from, const ManifestDifference& difference) {
  std::vector<bool> is_kept(from.chunks.size());
  for (const ChunkRun& run : difference.runs) {
    for (size_t chunk = run.first; chunk < std::min<size_t>(run.end(), is_kept.size()); ++chunk)
      is_kept[chunk] = true;
  }
  std::vector<bool> edited(from.entries.size());
  for (size_t i = 0; i < edited.size(); ++i) {
    const Entry& entry = from.entries[i];
    for (uint32_t chunk = entry.first_chunk; chunk < entry.end_chunk() && !edited[i]; ++chunk)
      edited[i] = !is_kept[chunk];
  }
  return edited;
}

void choose_files(const Release& from, std::string_view group, const std::vector<bool>& edited,
                  uint64_t budget, PatchScope& scope) {
  const std::vector<Group>& groups = from.header.groups;
  const auto own = static_cast<uint32_t>(std::ranges::find(groups, group, &Group::name) - groups.begin());
  const std::vector<bool> held = groups_held_with(groups, own < groups.size() ? own : 0);
  const std::vector<Entry>& entries = from.manifest.entries;
  std::vector<uint32_t> others;
  for (uint32_t i = 0; i < entries.size(); ++i) {
    // A `user` file is no longer as it was published.
    if (!entries[i].is_file() || entries[i].user || !held[entries[i].group]) continue;
    scope.readable.push_back(i);
    (entries[i].group == own ? scope.searched : others).push_back(i);
  }
  std::stable_partition(others.begin(), others.end(), [&](uint32_t entry) { return edited[entry]; });
  for (const uint32_t entry : others) {
    if (entries[entry].size > budget) continue;
    budget -= entries[entry].size;
    scope.searched.push_back(entry);
  }
  std::ranges::sort(scope.searched);
}

}  // namespace

std::vector<PatchScope> plan_patch_scopes(const Release& from, const Release& to,
                                          const ManifestDifference& difference) {
  const std::vector<bool> edited = edited_files(from.manifest, difference);
  std::vector<PatchScope> scopes;
  for (auto& [group, scope] : by_group(to, difference, from.manifest.chunks.size())) {
    uint64_t size = 0;
    for (const uint32_t position : scope.positions) size += to.manifest.chunks[position].size;
    choose_files(from, to.header.groups[group].name, edited, kLeastBudget + kBudgetPerNewByte * size, scope);
    scopes.push_back(std::move(scope));
  }
  return scopes;
}

}  // namespace shoal

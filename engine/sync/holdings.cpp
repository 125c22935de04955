#include "engine/sync/holdings.h"

#include <algorithm>

namespace shoal {

std::vector<Need> entry_needs(const Release& release, const GroupChoice& choice) {
  const std::vector<Need> groups = choose_groups(release.header.groups, choice);
  const std::vector<Entry>& entries = release.manifest.entries;
  std::vector<Need> needs(entries.size(), groups.front());
  if (groups.size() == 1) return needs;
  for (size_t i = 0; i < entries.size(); ++i) needs[i] = groups[entries[i].group];
  for (size_t i = entries.size(); i-- > 0;) {
    if (const auto parent = find_entry(entries, parent_of(entries[i].path)))
      needs[*parent] = std::max(needs[*parent], needs[i]);
  }
  return needs;
}

Inventory recall_inventory(const Inventory& recorded, const Release& installed, const GroupChoice& choice) {
  Inventory inventory = recorded;
  if (recorded.release == installed.id && recorded.stamps.size() == installed.manifest.entries.size())
    return inventory;
  inventory.stamps.clear();
  inventory.borrowed.clear();
  for (const Need need : entry_needs(installed, choice))
    inventory.stamps.push_back(need == Need::none ? kAbsent : kNoStamp);
  return inventory;
}

ChunkPrefixes chunks_to_retain(std::span<const Release* const> earlier, const GroupChoice& choice,
                               const Manifest& installed, const Inventory& held,
                               std::optional<uint64_t> limit) {
  const auto for_each_chosen = [&](const auto& visit) {
    for (const Release* release : earlier) {
      const std::vector<Need> needs = choose_groups(release->header.groups, choice);
      for (const Entry& entry : release->manifest.entries) {
        if (!entry.user && needs[entry.group] != Need::none)
          std::ranges::for_each(release->manifest.chunks_of(entry), visit);
      }
    }
  };
  ChunkPrefixes wanted;
  for_each_chosen([&](const Chunk& chunk) { wanted.insert(chunk.id.prefix()); });
  for (uint32_t i = 0; i < installed.entries.size() && !wanted.empty(); ++i) {
    if (installed.entries[i].user || held.lacks(i)) continue;
    for (const Chunk& chunk : installed.chunks_of(installed.entries[i])) wanted.erase(chunk.id.prefix());
  }
  if (!limit) return wanted;

  ChunkPrefixes within_limit;
  uint64_t size = 0;
  for_each_chosen([&](const Chunk& chunk) {
    if (wanted.erase(chunk.id.prefix()) == 0) return;
    size += chunk.size;
    if (size <= *limit) within_limit.insert(chunk.id.prefix());
  });
  return within_limit;
}

}  // namespace shoal

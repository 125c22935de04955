#include "engine/publish/repack_plan.h"

#include <algorithm>

#include "protocol/limits.h"

namespace shoal {
namespace {

// The dead bytes that an install may download, as a share of the live ones. Halving it about doubles what
// each release stores again.
constexpr double kMostWaste = 0.08;
// What a repack aims for. It is lower, since moving a chunk out of a block leaves more waste there.
constexpr double kWasteAfterwards = 0.07;
constexpr double kHarmlessWaste = 64 * kKiB;
// A pack with a smaller live share is left altogether: nodes fetch whole packs, and `gc` frees only those.
constexpr double kLeastOfPack = 0.25;
constexpr double kHarmlessPackWaste = 4 * kMiB;
// Chunks compress best among their neighbours. So a long stretch that moves takes along the short ones within
// and beside it, and the other short ones are kept apart.
constexpr uint64_t kShortStretch = 256 * kKiB;

// Each distinct chunk of the release, in the order of packing.
struct Item {
  uint32_t position = 0;
  uint32_t size = 0;
  uint32_t group = 0;
  Location location;
  bool is_loose = false;  // few of its neighbours lie in its block
  bool moves = false;
};

// What an install downloads of one block, in stored bytes.
struct BlockUse {
  double live = 0;
  double waste = 0;
};

// Items that move and belong together.
struct Stretch {
  std::vector<const Item*> items;
  uint64_t size = 0;
};

class RepackPlanner {
 public:
  RepackPlanner(const Manifest& manifest, std::span<const uint32_t> files, const Catalogue& catalogue,
                bool is_sealed)
      : catalogue_(catalogue), is_sealed_(is_sealed) {
    std::unordered_set<Hash> seen;
    for (const uint32_t file : files) {
      const Entry& entry = manifest.entries[file];
      for (uint32_t position = entry.first_chunk; position < entry.end_chunk(); ++position) {
        const Chunk& chunk = manifest.chunks[position];
        if (seen.insert(chunk.id).second)
          items_.push_back({position, chunk.size, entry.group, catalogue.chunks.at(chunk.id)});
      }
    }
  }

  std::vector<std::vector<uint32_t>> plan() {
    mark_loose();
    double live = 0;
    for (const BlockUse& use : measure()) live += use.live;
    while (leave(thin_packs()) || leave(sparse_blocks(live))) {
    }
    return fill_blocks(stretches());
  }

 private:
  void mark_loose() {
    struct Last {
      size_t stretch = 0;
      uint64_t end = 0;
    };
    std::unordered_map<uint32_t, Last> last_of_block;
    std::vector<uint64_t> sizes;
    std::vector<size_t> stretch_of;
    stretch_of.reserve(items_.size());
    uint64_t offset = 0;
    for (const Item& item : items_) {
      const auto [known, is_first] = last_of_block.try_emplace(item.location.block);
      Last& last = known->second;
      if (is_first || offset - last.end > kShortStretch) {
        last.stretch = sizes.size();
        sizes.push_back(0);
      }
      last.end = offset += item.size;
      sizes[last.stretch] += item.size;
      stretch_of.push_back(last.stretch);
    }
    for (size_t index = 0; index < items_.size(); ++index)
      items_[index].is_loose = sizes[stretch_of[index]] <= kShortStretch;
  }

  std::vector<BlockUse> measure() const {
    struct Span {
      uint32_t live = 0;
      uint32_t start = UINT32_MAX;
      uint32_t end = 0;
    };
    std::vector<Span> spans(catalogue_.blocks.size());
    for (const Item& item : items_) {
      if (item.moves) continue;
      Span& span = spans[item.location.block];
      span = {span.live + item.size, std::min(span.start, item.location.offset),
              std::max(span.end, item.location.offset + item.size)};
    }
    std::vector<BlockUse> uses(spans.size());
    for (size_t number = 0; number < spans.size(); ++number) {
      const auto [live, start, end] = spans[number];
      if (live == 0) continue;
      const Block& block = catalogue_.blocks[number];
      // A raw block is fetched only from its first live byte to its last.
      const uint32_t fetched = !is_sealed_ && block.is_raw() ? end - start : block.plain_size;
      const double ratio = static_cast<double>(block.stored.extent.size) / block.plain_size;
      uses[number] = {ratio * live, ratio * (fetched - live)};
    }
    return uses;
  }

  std::vector<uint32_t> thin_packs() const {
    const std::vector<BlockUse> uses = measure();
    std::unordered_map<Hash, double> live_by_pack;
    for (uint32_t block = 0; block < uses.size(); ++block)
      live_by_pack[catalogue_.blocks[block].stored.object.id] += uses[block].live;
    std::vector<uint32_t> blocks;
    for (uint32_t block = 0; block < uses.size() && catalogue_.is_stored(block); ++block) {
      const ObjectRef& pack = catalogue_.blocks[block].stored.object;
      const double live = live_by_pack[pack.id];
      const auto size = static_cast<double>(pack.size);
      if (uses[block].live > 0 && live < size * kLeastOfPack && size - live > kHarmlessPackWaste)
        blocks.push_back(block);
    }
    return blocks;
  }

  // Those that save the most for each byte that is stored again.
  std::vector<uint32_t> sparse_blocks(double live) const {
    const std::vector<BlockUse> uses = measure();
    std::vector<uint32_t> blocks;
    double waste = 0;
    for (uint32_t block = 0; block < uses.size() && catalogue_.is_stored(block); ++block) {
      if (uses[block].waste > 0) blocks.push_back(block);
      waste += uses[block].waste;
    }
    if (waste <= std::max(live * kMostWaste, kHarmlessWaste)) return {};
    std::ranges::stable_sort(blocks, {},
                             [&](uint32_t block) { return uses[block].live / uses[block].waste; });
    size_t count = 0;
    while (count < blocks.size() && waste > live * kWasteAfterwards) waste -= uses[blocks[count++]].waste;
    blocks.resize(count);
    return blocks;
  }

  // Moves all chunks out of the blocks, with the loose ones beside them. Returns whether there were any.
  bool leave(std::span<const uint32_t> blocks) {
    if (blocks.empty()) return false;
    const std::unordered_set<uint32_t> left(blocks.begin(), blocks.end());
    const auto sweep = [&](auto next, auto end) {
      for (bool is_pulled = false; next != end; ++next) {
        const bool is_left = left.contains(next->location.block);
        if (!next->is_loose) is_pulled = is_left;
        if (is_left || (is_pulled && catalogue_.is_stored(next->location.block))) next->moves = true;
      }
    };
    sweep(items_.begin(), items_.end());
    sweep(items_.rbegin(), items_.rend());
    return true;
  }

  // In the order of packing, except that each group's short ones follow its long ones.
  std::vector<Stretch> stretches() const {
    std::vector<Stretch> found;
    uint64_t gap = 0;
    for (const Item& item : items_) {
      if (!item.moves) {
        gap += item.size;
        continue;
      }
      if (found.empty() || gap > kShortStretch || group_of(found.back()) != item.group) found.emplace_back();
      found.back().items.push_back(&item);
      found.back().size += item.size;
      gap = 0;
    }
    for (auto first = found.begin(); first != found.end();) {
      const auto end = std::find_if(
          first, found.end(), [&](const Stretch& other) { return group_of(other) != group_of(*first); });
      std::stable_partition(first, end, [](const Stretch& stretch) { return stretch.size > kShortStretch; });
      first = end;
    }
    return found;
  }

  static uint32_t group_of(const Stretch& stretch) { return stretch.items.front()->group; }

  // No stretch is cut that could stay whole, or each repack would leave them shorter.
  static std::vector<std::vector<uint32_t>> fill_blocks(std::span<const Stretch> stretches) {
    std::vector<std::vector<uint32_t>> blocks;
    uint64_t room = 0;
    uint32_t group = 0;
    for (const Stretch& stretch : stretches) {
      if (stretch.size > room || group_of(stretch) != group) room = 0;
      group = group_of(stretch);
      for (const Item* item : stretch.items) {
        if (item->size > room) {
          blocks.emplace_back();
          room = limits::kBlockSize;
        }
        blocks.back().push_back(item->position);
        room -= item->size;
      }
    }
    return blocks;
  }

  const Catalogue& catalogue_;
  const bool is_sealed_;
  std::vector<Item> items_;
};

}  // namespace

std::vector<std::vector<uint32_t>> plan_repack(const Manifest& manifest, std::span<const uint32_t> files,
                                               const Catalogue& catalogue, bool is_sealed) {
  if (!catalogue.is_stored(0)) return {};
  return RepackPlanner(manifest, files, catalogue, is_sealed).plan();
}

}  // namespace shoal

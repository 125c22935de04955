#include "engine/swarm/repository_seeder.h"

#include <numeric>
#include <unordered_map>
#include <utility>

#include "engine/swarm/release_torrent.h"

namespace shoal {
namespace {

// Older patches have few takers, and each torrent costs announcements.
constexpr size_t kMostPatches = 4;

// Chunks in the blocks of packs. A patch's slices count as raw blocks of one chunk.
class PackShelf final : public Shelf {
 public:
  PackShelf(OpenObject open, std::vector<Chunk> chunks, std::vector<Block> blocks,
            std::vector<Location> locations)
      : Shelf(std::move(chunks)),
        open_(std::move(open)),
        blocks_(std::move(blocks)),
        locations_(std::move(locations)) {}

  void read(std::span<const uint32_t> wanted, MutableBytes to) const override {
    thread_local BlockDecoder decoder;
    thread_local Bytes stored;
    ByteView plain;
    std::optional<uint32_t> decoded;
    for (const uint32_t chunk : wanted) {
      const Location location = locations_[chunk];
      if (std::exchange(decoded, location.block) != location.block) {
        const Block& block = blocks_[location.block];
        try {
          const std::shared_ptr<File> file = open_(block.stored.object);
          stored.resize(block.stored.extent.size);
          if (!file || file->read(block.stored.extent.offset, stored) != stored.size()) return;
          plain = decoder.decode(stored, block.plain_size);
        } catch (const Error&) {
          return;
        }
      }
      std::ranges::copy(plain.subspan(location.offset, chunks()[chunk].size), to.begin());
      to = to.subspan(chunks()[chunk].size);
    }
  }

  uint32_t file_of(uint32_t chunk) const override { return locations_[chunk].block; }

  std::vector<bool> present_blocks() const {
    std::unordered_map<Hash, bool> objects;
    std::vector<bool> present;
    for (const Block& block : blocks_) {
      const auto [known, is_new] = objects.try_emplace(block.stored.object.id);
      if (is_new)
        catch_error(ErrorCode::disk,
                    [&, &is_here = known->second] { is_here = open_(block.stored.object) != nullptr; });
      present.push_back(known->second);
    }
    return present;
  }

 private:
  const OpenObject open_;
  const std::vector<Block> blocks_;
  const std::vector<Location> locations_;
};

std::shared_ptr<PackShelf> shelf_of_release(const OpenObject& open, StoredRelease& stored) {
  const std::vector<Chunk>& chunks = stored.release.manifest.chunks;
  std::vector<uint32_t> positions(chunks.size());
  std::iota(positions.begin(), positions.end(), 0);
  stored.remote.locate(chunks, positions);
  std::vector<Block> blocks;
  std::vector<Location> locations;
  blocks.reserve(stored.remote.blocks().size());
  locations.reserve(positions.size());
  for (uint32_t block = 0; block < stored.remote.blocks().size(); ++block)
    blocks.push_back(stored.remote.blocks()[block]);
  for (const uint32_t position : positions) locations.push_back(stored.remote.location(position));
  return std::make_shared<PackShelf>(open, chunks, std::move(blocks), std::move(locations));
}

std::shared_ptr<PackShelf> shelf_of_patch(const OpenObject& open, const Torrent& torrent) {
  std::vector<Block> blocks;
  std::vector<Location> locations;
  for (const Part& part : slice_parts(torrent.objects)) {
    locations.push_back({static_cast<uint32_t>(blocks.size()), 0});
    blocks.push_back({part, static_cast<uint32_t>(part.extent.size)});
  }
  return std::make_shared<PackShelf>(open, torrent.slices, std::move(blocks), std::move(locations));
}

// A torrent, and the blocks with which it was last offered.
struct Item {
  std::shared_ptr<Share> share;
  std::shared_ptr<PackShelf> shelf;
  std::vector<bool> offered_blocks;

  // Returns whether anything changed.
  bool refresh() {
    std::vector<bool> blocks = shelf->present_blocks();
    if (blocks == offered_blocks) return false;
    std::vector<Holding> chunks(shelf->chunks().size());
    for (uint32_t chunk = 0; chunk < chunks.size(); ++chunk)
      chunks[chunk] = blocks[shelf->file_of(chunk)] ? Holding::present : Holding::absent;
    share->stock.offer(shelf, std::move(chunks));
    offered_blocks = std::move(blocks);
    return true;
  }
};

}  // namespace

struct RepositorySeeder::Seeded {
  Offer offer;
  std::vector<std::string> trackers;
  std::vector<Item> items;
};

RepositorySeeder::RepositorySeeder(Context& context, Swarm& swarm, OpenObject open)
    : context_(context), swarm_(swarm), open_(std::move(open)) {}

RepositorySeeder::~RepositorySeeder() = default;

RepositorySeeder::Seeded RepositorySeeder::load(Source& source, const Offer& offer, const Channel& channel) {
  Seeded seeded{offer, channel.trackers};
  StoredRelease stored(context_, source, offer);
  const Layout& layout = stored.remote.layout();
  if (auto torrent = fetch_torrent(source, layout.torrent)) {
    check_torrent_fits(*torrent, stored.release.manifest.chunks);
    seeded.items.push_back(
        {swarm_.join(std::move(*torrent), channel.trackers), shelf_of_release(open_, stored)});
  }
  for (size_t patch = 0; patch < std::min(layout.patches.size(), kMostPatches); ++patch) {
    const std::optional<TorrentRef>& named = layout.patches[patch].torrent;
    // A copy of a repository may leave older patches out.
    if (!named || (patch > 0 && !open_(named->object))) continue;
    if (const auto torrent = fetch_torrent(source, named); torrent && !torrent->objects.empty())
      seeded.items.push_back({swarm_.join(*torrent, channel.trackers), shelf_of_patch(open_, *torrent)});
  }
  return seeded;
}

void RepositorySeeder::follow(Source& source, std::span<const Channel> channels) {
  const auto is_offered_by = [](const Seeded& seeded, const Channel& channel) {
    return !channel.peers_off && channel.trackers == seeded.trackers &&
           std::ranges::count(channel.offers, seeded.offer) > 0;
  };
  // First, since a torrent that stays joined keeps its trackers.
  std::erase_if(seeded_, [&](const Seeded& seeded) {
    return std::ranges::none_of(channels,
                                [&](const Channel& channel) { return is_offered_by(seeded, channel); });
  });
  for (const Channel& channel : channels) {
    for (const Offer& offer : channel.offers) {
      if (channel.peers_off || std::ranges::count(seeded_, offer, &Seeded::offer) > 0) continue;
      try {
        seeded_.push_back(load(source, offer, channel));
      } catch (const Error& error) {
        if (error.code() == ErrorCode::cancelled || error.code() == ErrorCode::usage) throw;
        context_.log(LogLevel::step, "not sharing version={} reason={}", offer.version, error.what());
      }
    }
  }
  for (Seeded& seeded : seeded_) {
    for (Item& item : seeded.items) {
      if (!item.refresh()) continue;
      context_.log(LogLevel::step, "sharing {}={} pieces={}/{}",
                   item.share->torrent.objects.empty() ? "version" : "patch towards", seeded.offer.version,
                   item.share->stock.pieces_held(), item.share->torrent.piece_count());
    }
  }
}

}  // namespace shoal

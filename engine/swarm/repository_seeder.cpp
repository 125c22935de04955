#include "engine/swarm/repository_seeder.h"

#include <list>
#include <mutex>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "engine/swarm/release_torrent.h"

namespace shoal {
namespace {

// Older patches have few takers, and each torrent costs announcements.
constexpr size_t kMostPatches = 4;

// Lends working memory to one read. It is not thread_local, which MinGW frees before it runs the destructor.
class Workbench {
 public:
  struct Tools {
    BlockReader reader;
    Bytes stored;
  };

  Workbench() {
    const std::lock_guard lock(mutex_);
    if (spare_.empty()) spare_.emplace_back();
    lent_.splice(lent_.end(), spare_, spare_.begin());
  }
  Workbench(const Workbench&) = delete;
  Workbench& operator=(const Workbench&) = delete;
  ~Workbench() {
    const std::lock_guard lock(mutex_);
    spare_.splice(spare_.begin(), lent_);
  }

  Tools& tools() { return lent_.front(); }

 private:
  static inline std::mutex mutex_;
  static inline std::list<Tools> spare_;
  std::list<Tools> lent_;
};

// Chunks in the blocks of packs. A torrent's slices count as raw blocks of one chunk.
class PackShelf final : public Shelf {
 public:
  PackShelf(OpenObject open, std::vector<Chunk> chunks, std::vector<Block> blocks,
            std::vector<Location> locations, KeyRing keys = {})
      : Shelf(std::move(chunks)),
        open_(std::move(open)),
        blocks_(std::move(blocks)),
        locations_(std::move(locations)),
        keys_(std::move(keys)) {}

  void read(std::span<const uint32_t> wanted, MutableBytes to) const override {
    Workbench bench;
    auto& [reader, stored] = bench.tools();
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
          plain = reader.read(keys_, stored, block.plain_size);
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
  const KeyRing keys_;
};

std::shared_ptr<PackShelf> shelf_of_release(const OpenObject& open, RemoteRelease& remote,
                                            const std::vector<Chunk>& chunks) {
  std::vector<uint32_t> positions(chunks.size());
  std::iota(positions.begin(), positions.end(), 0);
  remote.locate(chunks, positions);
  std::vector<Block> blocks;
  std::vector<Location> locations;
  blocks.reserve(remote.blocks().size());
  locations.reserve(positions.size());
  for (uint32_t block = 0; block < remote.blocks().size(); ++block) blocks.push_back(remote.blocks()[block]);
  for (const uint32_t position : positions) locations.push_back(remote.location(position));
  return std::make_shared<PackShelf>(open, chunks, std::move(blocks), std::move(locations), remote.keys());
}

std::shared_ptr<PackShelf> shelf_of_slices(const OpenObject& open, const Torrent& torrent) {
  std::vector<Block> blocks;
  std::vector<Location> locations;
  for (const Part& part : slice_parts(torrent)) {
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
  RemoteRelease remote(context_, source, offer);
  const Layout& layout = remote.layout();
  if (auto torrent = remote.is_locked() ? std::nullopt : fetch_release_torrent(source, remote)) {
    const std::vector<Chunk> chunks = remote.fetch().manifest.chunks;
    check_torrent_fits(*torrent, chunks);
    seeded.items.push_back(
        {swarm_.join(std::move(*torrent), channel.trackers), shelf_of_release(open_, remote, chunks)});
  }
  const auto add_slices = [&](const std::optional<TorrentRef>& named) {
    if (const auto torrent = fetch_torrent(source, named); torrent && !torrent->objects.empty())
      seeded.items.push_back({swarm_.join(*torrent, channel.trackers), shelf_of_slices(open_, *torrent)});
  };
  add_slices(layout.pack_torrent);
  for (size_t patch = 0; patch < std::min(layout.patches.size(), kMostPatches); ++patch) {
    const std::optional<TorrentRef>& named = layout.patches[patch].torrent;
    // A copy of a repository may leave older patches out.
    if (named && (patch == 0 || open_(named->object))) add_slices(named);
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
      const auto known = std::ranges::find(seeded_, offer, &Seeded::offer);
      // With its key, a release has one more torrent.
      if (channel.peers_off || (known != seeded_.end() && (known->offer.key || !offer.key))) continue;
      try {
        Seeded loaded = load(source, offer, channel);
        if (known != seeded_.end()) seeded_.erase(known);
        seeded_.push_back(std::move(loaded));
      } catch (const Error& error) {
        if (error.code() == ErrorCode::cancelled || error.code() == ErrorCode::usage) throw;
        context_.log(LogLevel::step, "not sharing version={} reason={}", offer.version, error.what());
      }
    }
  }
  for (Seeded& seeded : seeded_) {
    for (Item& item : seeded.items) {
      if (!item.refresh()) continue;
      const Torrent& torrent = item.share->torrent;
      context_.log(LogLevel::step, "sharing {}={} pieces={}/{}",
                   torrent.objects.empty() ? "version"
                   : torrent.aligned       ? "packs of"
                                           : "patch towards",
                   seeded.offer.version, item.share->stock.pieces_held(), torrent.piece_count());
    }
  }
}

}  // namespace shoal

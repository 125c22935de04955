#include "engine/sync/peer_route.h"

#include <unordered_map>

#include "engine/repository/objects.h"
#include "engine/runtime/parallel.h"
#include "engine/swarm/patch_spool.h"
#include "engine/swarm/release_torrent.h"
#include "engine/sync/local_supply.h"

namespace shoal {
namespace {

using Clock = std::chrono::steady_clock;

// What a room's link to the origin is taken to give each player.
constexpr double kUsualOriginRate = 12.5e6;

uint64_t wanted_bytes(const SwarmDownload& download) {
  uint64_t bytes = 0;
  for (size_t chunk = 0; chunk < download.chunks.size(); ++chunk)
    bytes += download.chunks[chunk] == Holding::wanted ? download.shelf->chunks()[chunk].size : 0;
  return bytes;
}

// The commit moves staged chunks to their final places, and the shelf follows by trying both. A torrent names
// a chunk by its first position, which may be in a group that the install does not hold.
std::shared_ptr<PlacedShelf> shelf_of_stage(FileSystem& fs, const InstallPaths& paths,
                                            const Manifest& manifest, const Stage& stage,
                                            const Torrent& torrent) {
  std::vector<bool> is_held(manifest.entries.size());
  for (size_t index = 0; index < is_held.size(); ++index) {
    const Entry& entry = manifest.entries[index];
    is_held[index] =
        entry.chunk_count > 0 && (stage.treatment(index) != Treatment::keep ||
                                  (!entry.user && fs.info(paths.game(entry.path)).size == entry.size));
  }
  std::unordered_map<Hash, uint32_t> named_elsewhere;
  for (const uint32_t chunk : torrent.chunks) {
    if (!is_held[manifest.entry_of(chunk)]) named_elsewhere.emplace(manifest.chunks[chunk].id, chunk);
  }

  auto shelf = std::make_shared<PlacedShelf>(fs, manifest.chunks);
  for (size_t index = 0; index < is_held.size(); ++index) {
    if (!is_held[index]) continue;
    const Entry& entry = manifest.entries[index];
    ChunkPlace in_game{shelf->add_file(paths.game(entry.path)), 0};
    const uint32_t staged = stage.treatment(index) == Treatment::keep ? PlacedShelf::kNoFile
                                                                      : shelf->add_file(stage.file_of(index));
    for (uint32_t chunk = entry.first_chunk; chunk < entry.end_chunk();
         in_game.offset += manifest.chunks[chunk++].size) {
      const auto twin = named_elsewhere.find(manifest.chunks[chunk].id);
      const uint32_t named = twin == named_elsewhere.end() ? chunk : twin->second;
      if (!entry.user) shelf->place(named, in_game);
      if (stage.holds(chunk)) shelf->place(named, {staged, stage.offset_of(chunk)});
    }
  }
  return shelf;
}

}  // namespace

PeerRoute::PeerRoute(Context& context, Swarm& swarm, std::vector<std::string> trackers, Source& source,
                     const InstallPaths& paths, const Offer& /*offer*/, Target& target, Stage& stage)
    : context_(context),
      swarm_(swarm),
      trackers_(std::move(trackers)),
      source_(source),
      paths_(paths),
      target_(target),
      stage_(stage) {}

PeerRoute::~PeerRoute() {
  if (release_ && release_->share) release_->share->crowd.set_downloading(false);
}

PeerRoute::Joined PeerRoute::join(const std::function<std::optional<Torrent>()>& read_torrent) {
  Joined joined;
  std::optional<Torrent> torrent;
  try {
    if (can_listen_) torrent = read_torrent();
    if (torrent) joined.share = swarm_.join(std::move(*torrent), trackers_);
  } catch (const Error& error) {
    can_listen_ = error.code() != ErrorCode::usage;
    if (can_listen_ && error.code() != ErrorCode::unavailable && error.code() != ErrorCode::damaged) throw;
    context_.log(LogLevel::warning, "going on without peers: {}", error.what());
  }
  if (joined.share) {
    joined.share->crowd.set_downloading(true);
    joined.share->stock.open();
  }
  joined.at = Clock::now();
  return joined;
}

PeerRoute::Joined& PeerRoute::release() {
  if (release_) return *release_;
  return release_.emplace(
      join([&] { return fetch_and_keep_torrent(context_.fs, paths_, source_, target_.remote()); }));
}

void PeerRoute::run(Joined& joined, SwarmDownload download) {
  download.origin = &source_;
  download.joined_at = joined.at;
  bytes_from_peers_ += download_with_peers(context_, swarm_, *joined.share, std::move(download));
  swarm_.keep(joined.share);
}

void PeerRoute::join_patches(std::span<const size_t> hops) {
  for (const size_t hop : hops) {
    const std::optional<TorrentRef>& torrent = target_.chain()->hops()[hop].torrent;
    patches_[hop] = join([&] { return fetch_torrent(source_, torrent); });
  }
}

bool PeerRoute::neighbours_have_only_chunks(uint64_t lacking_bytes) {
  const Joined& whole = release();
  if (!whole.share) return false;
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(10))) {
    context_.check_cancelled();
    for (const auto& [hop, patch] : patches_) {
      if (patch.share && patch.share->crowd.pieces_held_nearby() > 0) return false;
    }
    if (Clock::now() >= whole.at + kDiscoveryTime) break;
  }
  const uint64_t unheld = whole.share->torrent.piece_count() - whole.share->crowd.pieces_held_nearby();
  return 2 * unheld * kPieceSize < lacking_bytes;
}

void PeerRoute::read_segments(size_t hop, std::span<const Part> segments, const Source::AcceptPart& accept,
                              const PartOptions& options) {
  Joined& joined = patches_[hop];
  if (!joined.share || !PatchSpool::covers(joined.share->torrent, segments))
    return source_.read_parts(segments, accept, options);

  const Torrent& torrent = joined.share->torrent;
  PatchSpool spool(context_.fs, stage_.folder() / torrent.name, torrent, segments);
  SwarmDownload download = spool.download_from(source_);
  std::vector<uint8_t> is_accepted(segments.size());
  const auto apply = [&](unsigned worker) {
    Bytes bytes;
    while (const std::optional<size_t> index = spool.next_segment(bytes)) {
      context_.check_cancelled();
      is_accepted[*index] = !catch_error(ErrorCode::damaged, [&] { accept(*index, bytes, worker); });
    }
  };
  run_threads(1 + std::min(context_.threads, options.max_workers), [&](unsigned thread) {
    try {
      thread == 0 ? run(joined, std::move(download)) : apply(thread - 1);
    } catch (...) {
      spool.abandon();
      throw;
    }
    if (thread == 0) spool.finish();
  });
  spool.unlink();
  for (size_t index = 0; index < segments.size(); ++index) {
    if (is_accepted[index] == 0) options.on_unusable(index);
  }
}

std::optional<SwarmDownload> PeerRoute::release_download() {
  const Manifest& manifest = target_.release().manifest;
  const std::shared_ptr<Share>& share = release().share;
  if (!share || catch_error(ErrorCode::damaged, [&] { check_torrent_fits(share->torrent, manifest.chunks); }))
    return std::nullopt;

  const std::shared_ptr<PlacedShelf> shelf =
      shelf_of_stage(context_.fs, paths_, manifest, stage_, share->torrent);
  SwarmDownload download{.shelf = shelf, .chunks = std::vector(manifest.chunks.size(), Holding::absent)};
  for (const uint32_t chunk : share->torrent.chunks) {
    if (shelf->is_placed(chunk)) download.chunks[chunk] = Holding::present;
    if (stage_.missing_copies(chunk) > 0) download.chunks[chunk] = Holding::wanted;
  }
  download.store = [this](std::span<const FetchedChunk> fetched) {
    write_to_stage(context_, stage_, fetched);
  };
  context_.progress.begin(Phase::downloading, wanted_bytes(download));
  return download;
}

void PeerRoute::take_from_neighbours(uint64_t patch_bytes) {
  std::optional<SwarmDownload> download = release_download();
  if (!download) return;
  download->assumed_rate =
      kUsualOriginRate * static_cast<double>(wanted_bytes(*download)) / static_cast<double>(patch_bytes);
  run(release(), std::move(*download));
}

void PeerRoute::download() {
  std::optional<SwarmDownload> download = release_download();
  if (!download) return;
  download->fetch = [this](std::span<const uint32_t> positions, const PartOptions& options,
                           const Stock::Store& deliver) {
    const std::vector<Chunk>& chunks = target_.release().manifest.chunks;
    target_.remote().download(target_.remote().plan_download(chunks, positions), chunks, deliver, options);
  };
  run(release(), std::move(*download));
}

}  // namespace shoal

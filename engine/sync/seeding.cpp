#include "engine/sync/seeding.h"

#include <list>
#include <unordered_map>
#include <utility>

#include "engine/seal/device_keys.h"
#include "engine/seal/preloaded.h"
#include "engine/swarm/release_torrent.h"
#include "engine/sync/channel_check.h"
#include "engine/sync/inspection.h"
#include "engine/sync/install_source.h"
#include "engine/sync/target.h"
#include "protocol/limits.h"
#include "store/install.h"
#include "store/kept_releases.h"

namespace shoal {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr auto kTick = 20ms;
// Each costs a manifest in memory.
constexpr size_t kMostNewerOffers = 2;
constexpr std::chrono::milliseconds kPatienceWithOrigin = 3s;

class InstallSeeder final : public Seeder {
 public:
  InstallSeeder(Context& context, Swarm& swarm, const Path& folder, const SeedOptions& options)
      : context_(context), fs_(context.fs), swarm_(swarm), options_(options), paths_(fs_.resolve(folder)) {
    const auto damage = catch_error(ErrorCode::damaged, [&] { state_ = read_state(fs_, paths_.state); });
    if (!state_) fail_without_state(paths_, damage.has_value());
    origin_answers_ = options.channel_is_fresh;
    if (options.channel_is_fresh) next_refresh_ = Clock::now() + options.refresh;
  }

  void step() override {
    const std::array written{fs_.info(paths_.state).modified_ns, fs_.info(paths_.inventory).modified_ns,
                             preloads_.changed_at()};
    const bool folder_changed = std::exchange(written_, written) != written;
    if (folder_changed) reread_state();
    const bool is_due = Clock::now() >= next_refresh_;
    if (is_due) next_refresh_ = Clock::now() + options_.refresh;
    if (is_due && state_) check();
    if (folder_changed || is_due) share();
  }

 private:
  struct Shared {
    Offer offer;
    std::vector<std::string> trackers;
    std::shared_ptr<Share> share;
    std::vector<Chunk> chunks;
    std::shared_ptr<Shelf> shelf;
    std::optional<uint32_t> pieces_told;
  };

  // Whatever goes wrong with one release or one request, a seeder goes on and tries again later.
  template <typename Action>
  bool attempt(Action action) {
    try {
      action();
      return true;
    } catch (const Error& error) {
      if (error.code() == ErrorCode::cancelled || error.code() == ErrorCode::usage) throw;
      context_.log(LogLevel::warning, "{} cannot be shared in full: {}", to_utf8(paths_.root), error.what());
      return false;
    }
  }

  void reread_state() {
    const std::optional<State> before = std::exchange(state_, std::nullopt);
    attempt([&] { state_ = read_state(fs_, paths_.state); });
    source_.reset();
    if (!state_ || !before || state_->channel != before->channel ||
        state_->trusted_roots != before->trusted_roots)
      return;
    // Only an updater writes the state, so what was learnt here may be newer.
    const auto known = before->last_channel();
    const auto stored = state_->last_channel();
    if (!known || !stored || !known->position.is_after(stored->position)) return;
    state_->keys = before->keys;
    state_->seen_channels = before->seen_channels;
  }

  Source& source(const State& state) {
    NetworkOptions network = options_.network;
    network.stall_timeout = std::min(network.stall_timeout, kPatienceWithOrigin);
    if (!source_) source_ = open_install_source(context_, state, std::move(network));
    return *source_;
  }

  void check() {
    if (!state_) return;
    State& state = *state_;
    // One quick try first: a room with no uplink should not wait for retries.
    Bytes file;
    origin_answers_ =
        source(state).read_file(channel_path(state.channel), limits::kSignedDocumentSize,
                                Presence::likely_absent, [&](ByteView bytes) { file = to_bytes(bytes); });
    if (!origin_answers_ || file == channel_file_) return;
    if (attempt([&] { check_channel(context_, source(state), state); })) channel_file_ = std::move(file);
  }

  void join(const State& state, const Offer& offer, const Release& installed, const Channel& channel) {
    const bool is_installed = offer.release == installed.id;
    Shared shared{offer, channel.trackers};
    std::optional<Torrent> torrent = read_kept_torrent(fs_, paths_, offer);
    if (!torrent || !is_installed) {
      if (!origin_answers_ && !is_installed) return;
      RemoteRelease remote(context_, source(state), offer);
      torrent = is_installed ? fetch_and_keep_torrent(fs_, paths_, source(state), remote)
                             : fetch_release_torrent(source(state), remote);
      if (!is_installed) shared.chunks = remote.fetch(std::array{&installed}).manifest.chunks;
    }
    if (!torrent) return;
    torrent->key = offer.key;
    if (is_installed) shared.chunks = installed.manifest.chunks;
    shared.share = swarm_.join(std::move(*torrent), channel.trackers);
    shared_.push_back(std::move(shared));
  }

  // A file whose time changed is hashed, once. With no stamps, as in mid-commit, each read's check must do.
  void inspect_files(const Release& installed) {
    const Inventory inventory = read_inventory(fs_, paths_.inventory);
    const bool has_stamps = inventory.release == installed.id;
    const DiskTraits disk = fs_.traits(paths_.root);
    std::vector<Finding> findings =
        inspect(context_, paths_, installed.manifest,
                std::span(inventory.stamps).first(has_stamps ? inventory.stamps.size() : 0), disk);
    for (size_t i = 0; i < findings.size(); ++i) {
      Finding& finding = findings[i];
      if (!finding.doubtful) continue;
      if (!has_stamps) {
        finding = {.info = finding.info, .as_written = true};
      } else if (inspected_ == installed.id && findings_[i].info.modified_ns == finding.info.modified_ns) {
        finding = findings_[i];
      }
    }
    settle_doubts(context_, paths_, installed.manifest, disk, findings);
    findings_ = std::move(findings);
    inspected_ = installed.id;
  }

  void offer_files(const Release& installed) {
    const Manifest& manifest = installed.manifest;
    inspect_files(installed);
    for (Shared& shared : shared_) {
      const auto shelf = std::make_shared<PlacedShelf>(fs_, shared.chunks);
      std::unordered_map<Hash, ChunkPlace> places;
      for (size_t index = 0; index < findings_.size(); ++index) {
        const Entry& entry = manifest.entries[index];
        if (entry.chunk_count == 0 || !findings_[index].as_written) continue;
        ChunkPlace place{shelf->add_file(paths_.game(entry.path)), 0};
        for (const Chunk& chunk : manifest.chunks_of(entry)) {
          places.try_emplace(chunk.id, place);
          place.offset += chunk.size;
        }
      }
      std::vector<Holding> chunks(shared.chunks.size(), Holding::absent);
      for (uint32_t chunk = 0; chunk < chunks.size(); ++chunk) {
        const auto place = places.find(shared.chunks[chunk].id);
        if (place == places.end()) continue;
        shelf->place(chunk, place->second);
        chunks[chunk] = Holding::present;
      }
      // Another folder, or the stage, may hold more of the same release.
      if (shared.share->stock.offer_unless_worse(shelf, std::move(chunks), shared.shelf.get()))
        shared.shelf = shelf;
      const uint32_t held = shared.share->stock.pieces_held();
      if (std::exchange(shared.pieces_told, held) == held) continue;
      context_.log(LogLevel::step, "sharing version={} pieces={}/{}", shared.offer.version, held,
                   shared.share->torrent.piece_count());
    }
  }

  void share() {
    const std::optional<Channel> channel = state_ ? state_->last_channel() : std::nullopt;
    const bool was_off = std::exchange(is_off_, channel && channel->peers_off);
    if (is_off_ && !was_off)
      context_.log(LogLevel::warning, "the channel of {} has peers off", to_utf8(paths_.root));
    if (!channel || is_off_) shared_preloads_.clear();
    if (channel && !is_off_)
      attempt([&, &trackers = channel->trackers] {
        shared_preloads_ = share_preloads(context_, swarm_, preloads_, trackers);
      });
    std::optional<Release> installed;
    if (state_ && state_->installed && !is_off_)
      attempt([&] { installed = read_whole_release(fs_, paths_, state_->installed->release); });
    if (!installed || !channel || !state_ || !state_->installed) {
      shared_.clear();
      if (is_off_) swarm_.drop_kept();
      return;
    }

    std::vector<Offer> offers{*state_->installed};
    for (const Offer& offer : with_known_keys(*channel, *state_, &context_).offers) {
      if (offer.release == installed->id || offers.size() > kMostNewerOffers) break;
      if (!offer.is_locked()) offers.push_back(offer);
    }
    std::erase_if(shared_, [&](const Shared& shared) {
      return std::ranges::count(offers, shared.offer) == 0 || shared.trackers != channel->trackers;
    });
    for (const Offer& offer : offers) {
      if (std::ranges::count(shared_, offer, &Shared::offer) == 0)
        attempt([&, &state = *state_] { join(state, offer, *installed, *channel); });
    }
    attempt([&] { offer_files(*installed); });
  }

  Context& context_;
  FileSystem& fs_;
  Swarm& swarm_;
  const SeedOptions& options_;
  const InstallPaths paths_;
  std::optional<State> state_;
  const PreloadFolder preloads_{fs_, paths_};
  std::array<int64_t, 3> written_{-1, -1, -1};
  std::unique_ptr<Source> source_;
  Bytes channel_file_;
  bool origin_answers_ = false;
  bool is_off_ = false;
  Clock::time_point next_refresh_;
  std::vector<Shared> shared_;
  std::vector<std::shared_ptr<Share>> shared_preloads_;
  Hash inspected_;
  std::vector<Finding> findings_;
};

}  // namespace

std::unique_ptr<Seeder> open_seeder(Context& context, Swarm& swarm, const Path& folder,
                                    const SeedOptions& options) {
  return std::make_unique<InstallSeeder>(context, swarm, folder, options);
}

void seed_installs(Context& context, Swarm& swarm, std::span<const Path> folders, const SeedOptions& options,
                   const std::function<void()>& on_ready) {
  const auto end = options.duration ? Clock::now() + *options.duration : Clock::time_point::max();
  std::list<InstallSeeder> seeders;
  for (const Path& folder : folders) seeders.emplace_back(context, swarm, folder, options);
  catch_error(ErrorCode::cancelled, [&] {
    for (bool is_first = true; Clock::now() < end; is_first = false) {
      for (InstallSeeder& seeder : seeders) seeder.step();
      if (is_first && on_ready) on_ready();
      context.progress.begin(Phase::idle, 0);
      for (const auto next = std::min(Clock::now() + Seeder::kPeriod, end); Clock::now() < next;) {
        context.check_cancelled();
        std::this_thread::sleep_for(kTick);
      }
    }
  });
}

}  // namespace shoal

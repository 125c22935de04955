#include "engine/sync/preloading.h"

#include <algorithm>
#include <utility>

#include "engine/runtime/parallel.h"
#include "engine/seal/preload_plan.h"
#include "engine/seal/preloaded.h"
#include "engine/swarm/download.h"
#include "engine/sync/peer_route.h"

namespace shoal {
namespace {

State after_moving(State state, const std::optional<Offer>& next) {
  if (next && (!state.installed || state.installed->release != next->release))
    state.previous = std::exchange(state.installed, next);
  return state;
}

// A preload outlasts one hotfix, since the chunks that it builds on are retained for a rollback.
bool builds_on_previous(const PreloadRecord& record, const State& state) {
  return state.previous && record.base == state.previous->release;
}

// Nothing if it is unfinished, or was planned for a release that the install no longer holds.
std::optional<PreloadRecord> complete_record(const PreloadFolder& folder, const Offer& offer,
                                             const State& state) {
  std::optional<PreloadRecord> record = offer.seal ? folder.record_of(offer.release) : std::nullopt;
  const bool fits =
      record && record->complete &&
      (record->base == state.installed.value_or(Offer()).release || builds_on_previous(*record, state));
  return fits ? record : std::nullopt;
}

// The download of one batch of a plan.
class SliceDownload {
 public:
  // Hashes what earlier runs left, since a power cut may have spoilt it.
  SliceDownload(Context& context, Source& source, PreloadFolder& folder, const Slices& slices)
      : context_(context),
        source_(source),
        folder_(folder),
        slices_(slices),
        holdings_(slices.parts.size(), Holding::absent) {
    parallel_for(context, slices.needed.size(), [&](size_t index, unsigned) {
      const uint32_t slice = slices.needed[index];
      const Part& part = slices.parts[slice];
      Bytes bytes(folder.has_slice(part) ? part.extent.size : 0);
      const bool is_here = !bytes.empty() && folder.read(part.object.id, part.extent.offset, bytes) &&
                           sha256(bytes) == slices.ids[slice].id;
      holdings_[slice] = is_here ? Holding::present : Holding::wanted;
      context.progress.done += part.extent.size;
    });
  }

  uint64_t lacking_bytes() const {
    uint64_t size = 0;
    for (const uint32_t slice : lacking()) size += slices_.ids[slice].size;
    return size;
  }

  // Returns the bytes that peers gave.
  uint64_t run(const SyncGoal& goal) {
    const uint64_t from_peers = take_with_peers(goal);
    fetch_slices(source_, slices_.parts, slices_.ids, lacking(), {.counts_as_progress = true},
                 [&](std::span<const FetchedChunk> fetched) { store(fetched); });
    return from_peers;
  }

 private:
  std::vector<uint32_t> lacking() const {
    std::vector<uint32_t> slices = slices_.needed;
    std::erase_if(slices, [&](uint32_t slice) { return holdings_[slice] == Holding::present; });
    return slices;
  }

  void store(std::span<const FetchedChunk> fetched) {
    for (const auto& [slice, bytes] : fetched) {
      folder_.write_slice(slices_.parts[slice], bytes);
      holdings_[slice] = Holding::present;
    }
  }

  uint64_t take_with_peers(const SyncGoal& goal) {
    if (goal.swarm == nullptr || !slices_.torrent || lacking_bytes() < PeerRoute::kSmallestDownload) return 0;
    std::shared_ptr<Share> share;
    if (const auto error = catch_error(
            ErrorCode::usage, [&] { share = goal.swarm->join(slices_.torrent.value(), goal.trackers); })) {
      context_.log(LogLevel::warning, "going on without peers: {}", error->what());
      return 0;
    }
    const uint64_t from_peers = download_with_peers(
        context_, *goal.swarm, *share,
        {.shelf = shelf_of_preload(folder_, share->torrent),
         .chunks = holdings_,
         .store = [&](std::span<const FetchedChunk> fetched) { store(fetched); },
         .fetch = [&](auto&&... request) { fetch_slices(source_, slices_.parts, slices_.ids, request...); },
         .origin = &source_,
         .joined_at = std::chrono::steady_clock::now()});
    goal.swarm->keep(share);
    return from_peers;
  }

  Context& context_;
  Source& source_;
  PreloadFolder& folder_;
  const Slices& slices_;
  std::vector<Holding> holdings_;
};

void check_space(const Context& context, const InstallPaths& paths, const PreloadPlan& plan, uint64_t needed,
                 uint64_t free) {
  const std::string& version = plan.record.offer.version;
  if (needed > free) {
    fail(ErrorCode::disk,
         "not enough space in {} to preload version {}: {} bytes needed ({}), {} bytes free ({}); free some "
         "space and try again",
         to_utf8(paths.root), version, needed, format_size(needed), free, format_size(free));
  }
  // Only a warning, since the player may want fewer groups than that.
  if (plan.plain_size > free - needed) {
    context.log(LogLevel::warning,
                "unlocking version {} may take {} more, and {} will be free; make room before its launch",
                version, format_size(plan.plain_size), format_size(free - needed));
  }
}

void fetch_ciphertext(Context& context, Install& install, Source& source, const SyncGoal& goal,
                      const Offer& locked, const SyncOptions& options, SyncReport& report) {
  const InstallPaths& paths = install.paths();
  PreloadFolder folder(context.fs, paths);
  // A sync's plan counts what came before it.
  const uint64_t received_before = report.awaits_key ? 0 : source.bytes_received();
  const std::optional<PreloadRecord> begun = folder.record_of(locked.release);
  PreloadPlan plan = plan_preload(
      context, source, locked,
      begun && builds_on_previous(*begun, goal.state) ? goal.state.previous : goal.state.installed);
  context.progress.begin(Phase::checking, plan.record.size);
  std::vector<SliceDownload> downloads;
  uint64_t lacking = 0;
  for (const Slices& slices : plan.batches)
    lacking += downloads.emplace_back(context, source, folder, slices).lacking_bytes();
  const uint64_t needed = lacking + commit_reserve(0);
  report.download_planned += source.bytes_received() - received_before + lacking;
  report.disk_needed += needed;
  report.disk_free = context.fs.free_space(nearest_existing(context.fs, paths.root));
  context.log(LogLevel::step, "preload planned version={} route={} size={} download={}", locked.version,
              plan.record.by_patch ? "patch" : "packs", plan.record.size, lacking);
  const bool is_too_large =
      lacking > 0 && report.download_planned > options.download_limit.value_or(UINT64_MAX);
  // What can be played needs no consent to a download that it can do without.
  report.awaits_consent = report.awaits_consent || (is_too_large && report.awaits_key);
  if (is_too_large || options.dry_run) return;
  check_space(context, paths, plan, needed, report.disk_free);

  if (!report.awaits_key && !report.staged && options.on_playable) options.on_playable();
  folder.save(plan.record);
  // What an earlier plan fetched and this one has no use for.
  sweep_preloads(context, install, locked);
  context.progress.begin(Phase::downloading, lacking);
  for (SliceDownload& download : downloads) report.bytes_from_peers += download.run(goal);
  plan.record.complete = true;
  folder.save(plan.record);
  report.preloaded = report.preload_fetched = true;
  context.log(LogLevel::step, "preload done version={}", locked.version);
}

}  // namespace

void preload(Context& context, Install& install, Source& source, const SyncGoal& goal, const Offer& locked,
             const SyncOptions& options, SyncReport& report) {
  SyncGoal now = goal;
  // An update that is staged or only planned is what the locked release will meet.
  if (!report.awaits_key) now.state = after_moving(goal.state, goal.target);
  if (report.awaits_key && !options.dry_run) {
    if (!now.state.installed) now.state.pinned_version = goal.pinned_version;
    install.save(now.state);
  }
  if (now.state.retain_limit) now.state.previous.reset();
  report.locked_version = locked.version;
  report.preloaded = is_preloaded(context.fs, install.paths(), locked, now.state);
  const bool may_wait = options.required_only || options.metered || report.awaits_consent;
  try {
    if (!report.preloaded && !may_wait)
      fetch_ciphertext(context, install, source, now, locked, options, report);
  } catch (const Error& error) {
    // The game that can be played is up to date by now.
    if (report.awaits_key || error.code() == ErrorCode::cancelled || error.code() == ErrorCode::bug) throw;
    context.log(LogLevel::warning, "version {} is not preloaded yet: {}", locked.version, error.what());
    report.preload_failure = std::current_exception();
  }
  report.bytes_from_origin = source.bytes_received();
  report.bytes_from_node = source.bytes_from_node();
  report.bytes_by_mirror = source.bytes_by_mirror();
  report.requests = source.requests_made();
}

bool is_preloaded(FileSystem& fs, const InstallPaths& paths, const Offer& offer, const State& state,
                  const std::optional<Offer>& next) {
  const std::optional<PreloadRecord> record = complete_record({fs, paths}, offer, after_moving(state, next));
  return record && record->offer.layout == offer.layout;
}

SyncReport sync_preloaded(Context& context, Install& install, Source& source, const SyncGoal& goal,
                          const SyncOptions& options) {
  const PreloadFolder folder(context.fs, install.paths());
  const std::optional<PreloadRecord> record =
      goal.target ? complete_record(folder, *goal.target, goal.state) : std::nullopt;
  if (!record) return sync_install(context, install, source, goal, options);

  SyncGoal local_goal = goal;
  local_goal.route = record->by_patch ? Route::patches : Route::packs;
  local_goal.patches_from_previous = record->by_patch && builds_on_previous(*record, goal.state);
  local_goal.swarm = nullptr;
  // No group costs a download, unless the installed release lacks some of it.
  local_goal.defers = goal.defers && install.inventory().incomplete;
  SyncOptions local_options = options;
  local_options.preference = Preference::bytes;
  const uint64_t at_hand = record->size;
  if (options.download_limit)
    local_options.download_limit = std::min(*options.download_limit, UINT64_MAX - at_hand) + at_hand;
  SyncReport report = sync_install(context, install, source, local_goal, local_options);
  report.download_planned = std::max(report.bytes_from_origin,
                                     report.download_planned - std::min(report.download_planned, at_hand));
  return report;
}

void sweep_preloads(Context& context, const Install& install, const std::optional<Offer>& locked) {
  PreloadFolder folder(context.fs, install.paths());
  if (!install.state() || !folder.exists()) return;
  const State& state = install.require_state();
  std::vector<Hash> wanted;
  if (locked) wanted.push_back(locked->release);
  for (const Offer& offer : state.last_channel().value_or(Channel()).offers) {
    const bool is_installed = state.installed && state.installed->release == offer.release;
    if (!is_installed || install.inventory().incomplete) wanted.push_back(offer.release);
    if (is_installed) break;
  }
  if (const auto error = catch_error(ErrorCode::disk, [&] { folder.keep_only(wanted); }))
    context.log(LogLevel::warning, "preloaded data stays until the next update: {}", error->what());
}

}  // namespace shoal

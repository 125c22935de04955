#include "engine/sync/sync.h"

#include "engine/sync/commit_plan.h"
#include "engine/sync/holdings.h"
#include "engine/sync/transfer.h"
#include "store/commit.h"
#include "store/kept_releases.h"

namespace shoal {
namespace {

// Fetching a draft's unknown ids pays only if the files that they might be found in are this many times
// larger.
constexpr uint64_t kStrayBytesPerIdByte = 8;

uint64_t size_held(const Manifest& manifest, const Inventory& held) {
  uint64_t size = 0;
  for (uint32_t i = 0; i < manifest.entries.size(); ++i) size += held.lacks(i) ? 0 : manifest.entries[i].size;
  return size;
}

class Sync {
 public:
  Sync(Context& context, Install& install, Source& source, const SyncGoal& goal, const SyncOptions& options)
      : context_(context),
        fs_(context.fs),
        install_(install),
        paths_(install.paths()),
        source_(source),
        goal_(goal),
        options_(options),
        disk_(fs_.traits(nearest_existing(fs_, paths_.root))),
        base_(fs_, goal.state.bases, options.base_files),
        changes_release_(!goal.state.installed || !goal.target ||
                         goal.state.installed->release != goal.target->release) {
    report_.version = goal.target ? goal.target->version : "";
    report_.from_version = goal.state.installed ? goal.state.installed->version : "";
    report_.pinned = !goal.pinned_version.empty();
  }

  SyncReport run() {
    try {
      if (!finish_if_exact()) {
        try {
          attempt(context_.patch_workers() > 0 && goal_.route != Route::packs);
        } catch (const PatchContradiction& error) {
          context_.log(LogLevel::warning, "{}; downloading without it", error.what());
          attempt(false);
        }
      }
    } catch (const DiskFull& error) {
      fail_for_space(error.what());
    }
    report_.bytes_from_origin = source_.bytes_received();
    report_.bytes_by_mirror = source_.bytes_by_mirror();
    report_.bytes_from_node = source_.bytes_from_node();
    report_.requests = source_.requests_made();
    report_.displaced = install_.displaced();
    return std::move(report_);
  }

 private:
  uint64_t free_space() const { return fs_.free_space(nearest_existing(fs_, paths_.root)); }

  [[noreturn]] void fail_for_space(std::string_view advice) const {
    const uint64_t needed = std::max(report_.disk_needed, commit_reserve(0));
    const uint64_t free = free_space();
    fail(ErrorCode::disk, "not enough space in {}: {} bytes needed ({}), {} bytes free ({}); {}",
         to_utf8(paths_.root), needed, format_size(needed), free, format_size(free), advice);
  }

  bool is_suspect(const Entry& entry) const {
    return goal_.hash_everything || goal_.suspects.contains(entry.path);
  }

  Inventory recall(const Release& installed) const {
    Inventory inventory = recall_inventory(install_.inventory(), installed, install_.require_state().groups);
    for (uint32_t i = 0; i < installed.manifest.entries.size(); ++i) {
      if (is_suspect(installed.manifest.entries[i])) inventory.doubt(i);
    }
    inventory.needs_trim = inventory.needs_trim || retains_needlessly();
    return inventory;
  }

  std::vector<Finding> look_at(const Release& installed, const Inventory& inventory) const {
    std::vector<Finding> findings = inspect(context_, paths_, installed.manifest, inventory.stamps, disk_);
    inspect_borrowed(base_, installed.manifest, inventory, findings);
    return findings;
  }

  std::vector<Need> needs_of(const Release& target, const Inventory& inventory) const {
    if (goal_.target) check_group_words(target.header.groups, to_group_words(options_.groups));
    std::vector<Need> needs = entry_needs(target, goal_.state.groups);
    // A repair restores what was there, rather than put it off.
    const bool is_repair = !changes_release_ && (goal_.hash_everything || !goal_.suspects.empty());
    for (uint32_t i = 0; i < needs.size() && is_repair && !options_.metered; ++i) {
      if (needs[i] == Need::wanted && !inventory.lacks(i)) needs[i] = Need::required;
    }
    return needs;
  }

  // Null if its manifest is lost.
  const Release* kept(const Hash& id) {
    if (installed_ && installed_->id == id) return &*installed_;
    if (!earlier_.contains(id)) earlier_[id] = read_whole_release(fs_, paths_, id);
    const std::optional<Release>& release = earlier_[id];
    return release ? &*release : nullptr;
  }

  // Files that an update put off are patched from the release before it, whose chunks are retained.
  const Release* patch_origin(const Inventory& inventory) {
    if (!installed_) return nullptr;
    const std::optional<Offer>& previous = goal_.state.previous;
    const bool catches_up = !changes_release_ && inventory.incomplete && previous && !installed_was_lost_;
    return catches_up || (previous && goal_.patches_from_previous) ? kept(previous->release) : &*installed_;
  }

  // What the releases that the install may go back to need, besides what it holds of `target`.
  ChunkPrefixes chunks_for_rollback(const Manifest& target, const Inventory& held) {
    const State state = state_after_commit();
    std::vector<const Release*> earlier;
    for (const auto* offer : {&state.confirmed, &state.previous}) {
      if (!goal_.target || !offer->has_value() || (*offer)->release == goal_.target->release) continue;
      const Release* release = kept((*offer)->release);
      if (release != nullptr && std::ranges::count(earlier, release) == 0) earlier.push_back(release);
    }
    return chunks_to_retain(earlier, state.groups, target, held, state.retain_limit);
  }

  // Whether a later confirmation, or a lower limit, may have made some of the retained chunks needless.
  bool retains_needlessly() const {
    const State& before = install_.require_state();
    if (goal_.state.retain_limit.value_or(UINT64_MAX) < before.retain_limit.value_or(UINT64_MAX)) return true;
    return before.confirmed && before.confirmed != goal_.state.confirmed &&
           before.confirmed != before.previous && before.confirmed != before.installed;
  }

  bool returns_to_previous() const {
    const auto is_target = [&](const std::optional<Offer>& kept) {
      return kept && kept->release == goal_.target->release;
    };
    return changes_release_ && goal_.target &&
           (is_target(goal_.state.previous) || is_target(goal_.state.confirmed));
  }

  bool goes_back() const {
    const std::optional<Offer>& installed = goal_.state.installed;
    if (installed && goal_.target && installed->channel == goal_.target->channel)
      return goal_.target->first_sequence < installed->first_sequence;
    return returns_to_previous() && !goal_.state.rolled_back;
  }

  State state_after_commit() const {
    State state = goal_.state;
    if (changes_release_) {
      state.previous = state.installed;
      // However it came about, so that `rollback` never leads to a release that was withdrawn.
      state.rolled_back = goes_back();
      state.staged.reset();
      state.stage_complete = false;
    }
    state.installed = goal_.target;
    state.pinned_version = goal_.pinned_version;
    return state;
  }

  // The common case, which needs no chunk list and no file's content.
  bool finish_if_exact() {
    if (changes_release_ || goal_.hash_everything || !goal_.target) return false;
    const auto installed = read_kept_release(fs_, paths_, goal_.target->release);
    if (!installed) return false;
    const Inventory inventory = recall(*installed);
    if (inventory.needs_trim) return false;
    const std::vector<Need> needs = needs_of(*installed, inventory);
    for (uint32_t i = 0; i < needs.size(); ++i) {
      const bool may_wait = needs[i] == Need::wanted && goal_.defers && inventory.incomplete;
      if (inventory.lacks(i) != (needs[i] == Need::none) && !may_wait) return false;
    }
    if (!std::ranges::all_of(look_at(*installed, inventory), &Finding::exact)) return false;
    context_.log(LogLevel::step, "plan made version={} files=0 download=0 disk=0", report_.version);
    report_.bytes_reused = report_.size = size_held(installed->manifest, inventory);
    for (uint32_t i = 0; i < needs.size(); ++i)
      report_.complete = report_.complete && inventory.lacks(i) == (needs[i] == Need::none);
    report_.download_planned = source_.bytes_received();
    report_.disk_free = free_space();
    if (options_.dry_run) return true;
    install_.save(state_after_commit());
    tidy([&] { sweep(*installed); });
    return true;
  }

  // Without its manifest nobody knows which files are Shoal's, so one that is lost is fetched again.
  void load_installed() {
    const std::optional<Offer>& offer = goal_.state.installed;
    if (!offer || installed_) return;
    installed_ = read_whole_release(fs_, paths_, offer->release);
    if (installed_) return;
    const auto error = catch_error(ErrorCode::unavailable,
                                   [&] { installed_ = RemoteRelease(context_, source_, *offer).fetch(); });
    if (error && !goal_.target) {
      fail(ErrorCode::damaged,
           "the list of files in {} is lost and the source cannot supply it; move your saves out and delete "
           "the folder",
           to_utf8(paths_.root));
    }
    if (error && !changes_release_) throw Error(*error);
    installed_was_lost_ = true;
  }

  std::vector<ScanFile> donors(const Release& target, bool is_kept) const {
    std::vector<Path> folders;
    for (const Path& folder : options_.reuse) {
      folders.push_back(fs_.resolve(folder));
      if (!fs_.info(folders.back()).exists())
        fail(ErrorCode::usage, "there is no {} to reuse; check the path", to_utf8(folder));
    }
    // A download that was overtaken by a newer release.
    if (!is_kept && fs_.info(paths_.stages).exists()) {
      for (const std::string& name : fs_.list(paths_.stages)) {
        if (paths_.stages / name != paths_.stage(target.id)) folders.push_back(paths_.stages / name);
      }
    }
    std::vector<ScanFile> files;
    for (const Path& folder : folders) {
      for (const Path& path : files_below(fs_, folder)) files.push_back({path, fs_.info(path)});
    }
    return files;
  }

  Survey survey(const Present& present, Target& target) {
    std::vector<ScanFile> others = donors(target.release(), target.is_kept());
    for (ScanFile& file : early_.emplace(context_, paths_).take_new()) others.push_back(std::move(file));
    const std::vector<Need> needs = needs_of(target.release(), present.inventory);
    const State& state = goal_.state;
    const bool stage_is_complete = state.stage_complete && !state.stage_defers && state.staged &&
                                   state.staged->release == target.release().id;
    const bool game_is_running = install_.state() && !fs_.try_lock(paths_.lease_lock, LockMode::exclusive);
    Survey survey =
        survey_folder(context_, present, target.release(),
                      {needs, goal_.defers, stage_is_complete, options_.smallest_in_place,
                       options_.stage_only || game_is_running, [&](uint64_t bytes) {
                         for (const ScanFile& file : others) bytes += file.info.size;
                         if (target.has_placeholders() &&
                             bytes > kStrayBytesPerIdByte * sizeof(Chunk) * target.chain()->unknown_count())
                           target.complete();
                       }});
    survey.strays.insert(survey.strays.end(), others.begin(), others.end());
    return survey;
  }

  void attempt(bool use_patches) {
    // A commit that failed may have left chunks that it saved, and they may hold the last free space.
    if (install_.state() && !options_.dry_run)
      release_unused_space(fs_, paths_, install_.inventory().retained);
    // For a huge title each of these steps takes long enough for a host to notice.
    load_installed();
    context_.check_cancelled();
    const Manifest nothing;
    const Manifest& manifest = installed_ ? installed_->manifest : nothing;
    const Inventory inventory = installed_ ? recall(*installed_) : install_.inventory();
    Present present{paths_, manifest, inventory, base_, disk_};
    if (installed_) present.findings = look_at(*installed_, inventory);
    settle_doubts(context_, paths_, manifest, disk_, present.findings);

    Target target(context_, source_, paths_, goal_.target, patch_origin(inventory), goal_.state.previous,
                  use_patches);
    const Release& release = target.release();
    context_.check_cancelled();
    const Survey found = survey(present, target);
    Stage stage(fs_, paths_, release, found.treatments, found.unchanged);
    context_.check_cancelled();
    // Made twice, since a patch reveals the ids of new chunks only once it is applied.
    const auto plan_commit = [&] {
      return CommitPlan(fs_, present, release, found, stage,
                        chunks_for_rollback(release.manifest, found.held));
    };
    {
      Transfer transfer(context_, source_, present, target, stage, found.strays, options_,
                        goal_.route == Route::patches);
      context_.check_cancelled();
      report_plan(release.manifest, found, transfer, plan_commit());
      if (report_.disk_needed > report_.disk_free && transfer.forgo_rebuilds())
        report_plan(release.manifest, found, transfer, plan_commit());
      if (options_.dry_run || report_.awaits_consent) return;
      if (report_.disk_needed > report_.disk_free) fail_for_space("free some space and try again");

      context_.check_cancelled();
      save_progress(false);
      // Now that the folder holds something, its disk may tell more.
      if (!installed_) refuse_unfit_names(paths_.root, fs_.traits(paths_.root), release);
      if (installed_ && installed_was_lost_) keep_release(fs_, paths_, *installed_);
      const bool keep_now = !target.is_kept() && !target.has_placeholders();
      if (keep_now) keep_release(fs_, paths_, release);
      context_.check_cancelled();
      run(transfer, target, stage);
      if (!keep_now && !target.is_kept()) keep_release(fs_, paths_, release);
      if (report_.awaits_consent) return;
    }
    context_.check_cancelled();
    context_.progress.begin(Phase::committing, 0);
    if (!commit(stage, plan_commit(), release)) return;
    if (goal_.changed_paths != nullptr)
      *goal_.changed_paths = changed_paths(present, release.manifest, found);
    tidy([&] { trim(release); });
  }

  void run(Transfer& transfer, Target& target, Stage& stage) {
    // Only a game that can run asks for files.
    EarlyWatch* early = goal_.state.installed && early_ ? &*early_ : nullptr;
    std::optional<PeerRoute> peers;
    if (goal_.swarm != nullptr && goal_.target)
      peers.emplace(context_, *goal_.swarm, goal_.trackers, source_, paths_, *goal_.target, target, stage);
    report_.awaits_consent = !transfer.run(peers ? &*peers : nullptr, early, options_.download_limit);
    if (report_.awaits_consent) report_.download_planned = source_.bytes_received() + transfer.pack_bytes();
    if (peers) report_.bytes_from_peers += peers->bytes_from_peers();
  }

  void report_plan(const Manifest& target, const Survey& survey, const Transfer& transfer,
                   const CommitPlan& commit_plan) {
    report_.files_written = 0;
    for (size_t i = 0; i < target.entries.size(); ++i) {
      if (survey.treatments[i] != Treatment::keep && target.entries[i].is_file()) ++report_.files_written;
    }
    report_.changed = changes_release_ || std::ranges::any_of(survey.treatments, [](Treatment how) {
                        return how != Treatment::keep;
                      });
    // Dropping a group writes nothing.
    for (uint32_t i = 0; i < target.entries.size() && !report_.changed; ++i)
      report_.changed = survey.held.lacks(i) && !install_.inventory().lacks(i) &&
                        install_.inventory().release == goal_.target->release;
    report_.complete = !survey.held.incomplete;
    report_.size = size_held(target, survey.held);
    report_.bytes_reused = report_.size - transfer.lacking_bytes();
    const uint64_t content = transfer.patch_bytes() + transfer.pack_bytes();
    report_.awaits_consent =
        content > 0 && source_.bytes_received() + content > options_.download_limit.value_or(UINT64_MAX);
    report_.download_planned = source_.bytes_received() + content;

    report_.disk_needed =
        goal_.target ? commit_plan.disk_needed(returns_to_previous()) + transfer.scratch_bytes() : 0;
    // A patch that is shared with peers lies on the disk meanwhile.
    if (goal_.swarm != nullptr) report_.disk_needed += transfer.patch_bytes();
    report_.disk_free = free_space();
    context_.log(LogLevel::step,
                 "plan made version={} files={} download={} patches={} packs={} reused={} disk={}",
                 report_.version, report_.files_written, report_.download_planned, transfer.patch_bytes(),
                 transfer.pack_bytes(), report_.bytes_reused, report_.disk_needed);
  }

  void save_progress(bool stage_complete) {
    State state = goal_.state;
    if (changes_release_ && goal_.target) {
      state.staged = goal_.target;
      state.stage_complete = stage_complete;
      state.stage_defers = !report_.complete;
      // So that `update` finishes an interrupted `install --version` with that version.
      if (!state.installed) state.pinned_version = goal_.pinned_version;
    }
    install_.save(state);
  }

  std::vector<Path> with_manifests(std::vector<Path> unsynced, const Release& target) const {
    unsynced.insert(unsynced.end(), {paths_.own, paths_.releases});
    for (const Path& file : kept_release_files(paths_, target.id)) unsynced.push_back(file);
    if (!installed_ || !installed_was_lost_) return unsynced;
    for (const Path& file : kept_release_files(paths_, installed_->id)) unsynced.push_back(file);
    return unsynced;
  }

  void leave_staged(Stage& stage, const Release& target) {
    std::vector<Stamp> unused(target.manifest.entries.size());
    fs_.sync(with_manifests(stage.finish(unused), target));
    save_progress(true);
    tidy([&] { install_.sweep(); });
    report_.staged = true;
    context_.log(LogLevel::step, "stage done version={}", report_.version);
  }

  // Returns false if the commit is left for later.
  bool commit(Stage& stage, CommitPlan plan, const Release& target) {
    if (changes_release_ && options_.stage_only) {
      leave_staged(stage, target);
      return false;
    }
    std::unique_ptr<Lock> no_leases;
    if (const auto busy = catch_error(ErrorCode::busy, [&] {
          no_leases = changes_release_ ? lock_out_leases(fs_, paths_) : nullptr;
        })) {
      if (goal_.target) leave_staged(stage, target);
      throw Error(*busy);
    }
    if (changes_release_ && plan.loses_rollback_chunks()) {
      context_.log(LogLevel::warning,
                   "files of version {} were changed or deleted, so a rollback to it may need the network",
                   report_.from_version);
    }
    auto [journal, inventory, unsynced] = plan.prepare(options_.discard_changes);
    try {
      install_.commit(journal, state_after_commit(), std::move(inventory),
                      with_manifests(std::move(unsynced), target));
    } catch (const Error& error) {
      const bool is_put_off = error.code() == ErrorCode::busy && !has_unfinished_commit(fs_, paths_);
      if (is_put_off && changes_release_ && goal_.target) leave_staged(stage, target);
      throw;
    }
    context_.log(LogLevel::step, "commit done version={} placed={} in_place={} vacated={} displaced={}",
                 report_.version, journal.place.size(), journal.overwrite.size(), journal.vacate.size(),
                 install_.displaced().size());
    return true;
  }

  void sweep(const Release& installed) {
    install_.sweep();
    sweep_early_files(fs_, paths_, installed, install_.inventory());
  }

  void trim(const Release& installed) {
    if (!goal_.target) return;
    // First, since what it frees may be needed to pack the rest.
    sweep(installed);
    if (install_.inventory().needs_trim) {
      Inventory inventory = install_.inventory();
      inventory.retained =
          pack_retained(fs_, paths_, inventory.retained, chunks_for_rollback(installed.manifest, inventory));
      inventory.needs_trim = false;
      install_.save(std::move(inventory));
      install_.sweep();
    }
    refresh_index(fs_, paths_, installed.manifest, install_.inventory());
  }

  // The release is in place by now, and the next command tidies what this one cannot.
  template <typename Action>
  void tidy(Action action) const {
    try {
      action();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::disk && error.code() != ErrorCode::busy) throw;
      context_.log(LogLevel::warning, "old data stays until the next update: {}", error.what());
    }
  }

  Context& context_;
  FileSystem& fs_;
  Install& install_;
  const InstallPaths& paths_;
  Source& source_;
  const SyncGoal& goal_;
  const SyncOptions& options_;
  DiskTraits disk_;
  Base base_;
  bool changes_release_;
  std::optional<Release> installed_;
  bool installed_was_lost_ = false;
  std::map<Hash, std::optional<Release>> earlier_;
  std::optional<EarlyWatch> early_;
  SyncReport report_;
};

}  // namespace

SyncReport sync_install(Context& context, Install& install, Source& source, const SyncGoal& goal,
                        const SyncOptions& options) {
  return Sync(context, install, source, goal, options).run();
}

}  // namespace shoal

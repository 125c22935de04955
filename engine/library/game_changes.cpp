// The jobs that make a game's folder equal a release.
#include "engine/library/game.h"
#include "protocol/names.h"

namespace shoal::library {
namespace {

// So that a job which had to wait reports all that it did.
void add_earlier(SyncReport& report, const SyncReport& earlier) {
  report.from_version = earlier.from_version;
  report.channel_checked = report.channel_checked || earlier.channel_checked;
  report.changed = report.changed || earlier.changed;
  report.files_written += earlier.files_written;
  report.bytes_from_origin += earlier.bytes_from_origin;
  report.bytes_from_node += earlier.bytes_from_node;
  report.bytes_from_peers += earlier.bytes_from_peers;
  report.bytes_reused -= std::min(report.bytes_reused, earlier.size - earlier.bytes_reused);
  report.requests += earlier.requests;
  report.displaced.insert(report.displaced.begin(), earlier.displaced.begin(), earlier.displaced.end());
}

}  // namespace

class Game::ChangeWork {
 public:
  ChangeWork(Game& game, Change change) : game_(game), change_(std::move(change)) {}

  void operator()(Attempt& attempt) {
    const JobOptions& wish = change_.options;
    SyncReport report = run_with_peers(attempt);
    if (report.awaits_consent && !wish.dry_run) {
      attempt.wait = Wait::consent;
      attempt.awaited_size = report.download_planned;
      return;
    }
    if (report.awaits_key && !wish.dry_run) {
      attempt.result = report;
      fail(ErrorCode::waiting, "version {} is still locked; update again once it is out, or add its key",
           report.locked_version);
    }
    if (earlier_) add_earlier(report, *earlier_);
    if (report.staged && !wish.dry_run) attempt.raise({.type = EventType::staged, .message = report.version});
    if (installs() && !report.staged && !report.version.empty()) attempt.raise({.type = EventType::playable});
    if (!report.complete && attempt.terms.required_only && !wish.required_only && !wish.dry_run) {
      attempt.wait = Wait::wifi;
      earlier_ = report;
      // Not all kinds can be repeated, and the groups are all that is left.
      if (!report.staged) change_ = {ChangeKind::groups, wish};
    }
    attempt.result = std::move(report);
  }

 private:
  bool installs() const {
    return !change_.options.dry_run &&
           (change_.kind == ChangeKind::update || change_.kind == ChangeKind::pin);
  }

  SyncReport run_with_peers(Attempt& attempt) const {
    const Library& library = game_.library_;
    const JobOptions& wish = change_.options;
    const std::optional<State> state = game_.read_state();
    SyncOptions options = game_.sync_options(attempt, state);
    options.stage_only = wish.stage_only;
    options.dry_run = wish.dry_run;
    options.required_only = wish.required_only;
    options.discard_changes = wish.discard_changes;
    options.on_playable = [&] { attempt.raise({.type = EventType::playable}); };
    const auto run_and_report = [&] {
      return game_.health().watch(options, [&] { return run(attempt.context, options, state.has_value()); });
    };
    if (change_.kind == ChangeKind::uninstall || change_.kind == ChangeKind::rollback)
      return run_and_report();

    options.network.node = library.find_node(
        attempt.context, [&] { return state ? state->keys.title : game_.trust_.trust.title; });
    const std::shared_ptr<Swarm> swarm =
        library.sharing && !wish.dry_run ? library.sharing->swarm() : nullptr;
    options.swarm = swarm.get();
    SyncReport report = run_and_report();
    if (swarm)
      library.sharing->linger(game_.id_, game_.folder_, game_.network(nullptr), report.channel_checked);
    return report;
  }

  SyncReport run(Context& context, SyncOptions& options, bool has_install) const {
    const Path& folder = game_.folder_;
    switch (change_.kind) {
      case ChangeKind::update:
        return has_install ? update_or_stage(context, options)
                           : install(context, folder, game_.trust_, "", options);
      case ChangeKind::pin:
        return has_install ? pin(context, folder, change_.version, options)
                           : install(context, folder, game_.trust_, change_.version, options);
      case ChangeKind::repair:
        // A state that is damaged is cured by installing over it.
        if (!has_install && context.fs.info(InstallPaths(folder).state).exists())
          return install(context, folder, game_.trust_, "", options);
        return repair(context, folder, options);
      case ChangeKind::rollback:
        return rollback(context, folder, options);
      case ChangeKind::groups:
        return change_groups(context, folder, change_.add, change_.drop, options);
      case ChangeKind::uninstall:
        break;
    }
    return uninstall(context, folder, options);
  }

  SyncReport update_or_stage(Context& context, SyncOptions& options) const {
    if (!options.stage_only && !game_.playing()) {
      try {
        return update(context, game_.folder_, options);
      } catch (const Error& error) {
        // The game may have been started since.
        if (error.code() != ErrorCode::busy || !game_.playing()) throw;
      }
    }
    options.stage_only = true;
    return update(context, game_.folder_, options);
  }

  Game& game_;
  Change change_;
  std::optional<SyncReport> earlier_;
};

JobPtr Game::change(Change change) {
  const JobOptions options = change.options;
  if (change.kind == ChangeKind::pin) check_label(change.version, "version");
  const bool removes = change.kind == ChangeKind::uninstall;
  if (removes && !options.dry_run) {
    // One that is paused or waiting would bring the game back.
    library_.scheduler.cancel(
        [&](const Job& job) { return job.plan.game == id_ && job.plan.lane == Lane::queue; });
  }
  return start({.lane = options.dry_run ? Lane::inquiry : Lane::queue,
                .work = ChangeWork(*this, std::move(change)),
                .goes_first = options.goes_first,
                .downloads = !removes,
                // Peers would go on sending.
                .pauses_in_place = !options.dry_run && !library_.sharing});
}

}  // namespace shoal::library

#include "engine/sync/client.h"

#include <utility>

#include "engine/repository/objects.h"
#include "engine/sync/channel_check.h"
#include "engine/sync/inspection.h"
#include "engine/sync/install_source.h"
#include "engine/sync/sync.h"
#include "engine/sync/target.h"
#include "protocol/names.h"
#include "store/kept_releases.h"

namespace shoal {
namespace {

// A folder is remembered by its absolute path, since the next command may run from anywhere.
std::string to_remember(FileSystem& fs, const std::string& location) {
  return location.find("://") != std::string::npos ? location : to_utf8(fs.resolve(to_path(location)));
}

// An open install, the state that it is to have, and its source: what every changing command starts from.
class Session {
 public:
  Session(Context& context, Install& install, State state, const SyncOptions& options)
      : context_(context), install_(install), options_(options), goal_{.state = std::move(state)} {
    State& next = goal_.state;
    switches_channel_ = !options.channel.empty() && to_channel_name(options.channel) != next.channel;
    if (!options.source.empty()) next.source = to_remember(context.fs, options.source);
    if (!options.channel.empty()) next.channel = to_channel_name(options.channel);
    if (!options.mirrors.empty()) next.mirrors.clear();
    for (const std::string& mirror : options.mirrors) next.mirrors.push_back(to_remember(context.fs, mirror));
    if (!options.network.ca_file.empty()) next.ca_file = to_remember(context.fs, options.network.ca_file);
    goal_.pinned_version = next.pinned_version;

    source_ = open_install_source(context, next, options.network);
  }

  SyncGoal& goal() { return goal_; }
  State& state() { return goal_.state; }

  Channel check() {
    Channel channel = check_channel(context_, *source_, goal_.state);
    source_->name_title(goal_.state.keys.title);
    source_->add_mirrors(channel.mirrors);
    is_checked_ = true;
    // Only a channel that was just seen can allow peers.
    goal_.swarm = channel.peers_off ? nullptr : options_.swarm;
    goal_.trackers = channel.trackers;
    if (channel.peers_off && options_.swarm != nullptr)
      context_.log(LogLevel::step, "the channel has peers off");
    return channel;
  }

  // Whatever fails from here on, nothing older is accepted again. A full disk is reported by the plan.
  void remember_check() {
    if (options_.dry_run || !install_.state() || !install_.state()->installed) return;
    State saved = *install_.state();
    saved.keys = state().keys;
    saved.keys_checked_at = state().keys_checked_at;
    saved.seen_channels = state().seen_channels;
    catch_error(ErrorCode::disk, [&] { install_.save(saved); });
  }

  Offer require_version(const Channel& channel, const std::string& version) {
    if (const auto offer = find_version(*source_, channel, version)) return *offer;
    fail(ErrorCode::no_release, "channel {} has no version {}; its newest is {}", state().channel, version,
         channel.offers.front().version);
  }

  // What the pin, or else the channel, says that the folder should hold.
  Offer choose(const Channel& channel) {
    State& next = state();
    if (!goal_.pinned_version.empty()) {
      // A switch of channel that was staged or interrupted.
      if (next.staged && next.staged->version == goal_.pinned_version && next.staged->channel == next.channel)
        return *next.staged;
      const bool is_installed =
          next.installed && next.installed->version == goal_.pinned_version && !switches_channel_;
      return is_installed ? *next.installed : require_version(channel, goal_.pinned_version);
    }
    if (next.staged && next.staged->release != channel.offers.front().release) {
      next.staged.reset();
      next.stage_complete = false;
    }
    return channel.offers.front();
  }

  SyncReport sync_to(std::optional<Offer> target) {
    goal_.target = std::move(target);
    if (!is_checked_) {
      // A source that no channel came from serves this run only, in case it was mistyped.
      const State& before = install_.require_state();
      state().source = before.source;
      state().mirrors = before.mirrors;
      state().ca_file = before.ca_file;
    }
    SyncReport report = sync_install(context_, install_, *source_, goal_, options_);
    report.channel_checked = is_checked_;
    return report;
  }

 private:
  Context& context_;
  Install& install_;
  const SyncOptions& options_;
  SyncGoal goal_;
  std::unique_ptr<Source> source_;
  bool switches_channel_ = false;
  bool is_checked_ = false;
};

const Offer& require_installed(const InstallPaths& paths, const State& state) {
  if (!state.installed)
    fail(ErrorCode::no_release, "the install in {} is unfinished; run `shoal update` on it",
         to_utf8(paths.root));
  return *state.installed;
}

// The release that the install should move to, if it can do so with no network.
std::optional<Offer> ready_offline(const State& state) {
  const auto channel = state.last_channel();
  if (!channel || !state.pinned_version.empty()) return std::nullopt;
  const Offer& offer = channel->offers.front();
  const bool is_retained = state.previous && state.previous->release == offer.release;
  const bool is_staged = state.stage_complete && state.staged && state.staged->release == offer.release;
  return is_retained || is_staged ? std::optional(offer) : std::nullopt;
}

// For commands that only look: a lease keeps the release still, and leaves updaters free to download.
struct Viewer {
  Viewer(FileSystem& fs, const Path& folder) : paths(fs.resolve(folder)) {
    if (!fs.info(paths.state).exists()) fail_without_state(paths, false);
    std::optional<State> found;
    const auto damage = catch_error(ErrorCode::damaged, [&] {
      lease = take_lease(fs, paths);
      found = read_state(fs, paths.state);
    });
    if (!found) fail_without_state(paths, damage.has_value());
    state = std::move(*found);
  }

  InstallPaths paths;
  Lease lease;
  State state;
};

}  // namespace

SyncReport install(Context& context, const Path& folder, const TitleFile& title, const std::string& version,
                   const SyncOptions& options) {
  if (options.source.empty()) fail(ErrorCode::usage, "name a source: a URL or a repository folder");
  Install install(context.fs, folder);
  const std::optional<State> before =
      install.state() && install.state()->installed ? install.state() : std::nullopt;
  State state = before.value_or(State{.channel = std::string(kDefaultChannel)});
  // What the host trusts now counts, not what the disk remembers.
  state.keys = title.trust;
  state.keys_checked_at = 0;
  state.title_urls = title.urls;
  state.mirrors.clear();
  state.ca_file.clear();
  // New roots mean a repository that was started anew, whose numbers have nothing to do with the old ones.
  const bool same_roots = before && std::ranges::find_first_of(state.keys.root_keys, before->trusted_roots) !=
                                        state.keys.root_keys.end();
  if (!same_roots) {
    state.seen_channels.clear();
    state.trusted_roots = state.keys.root_keys;
  }
  if (before && state.keys.title.empty()) state.keys.title = before->keys.title;
  if (before && state.keys.title != before->keys.title) {
    fail(ErrorCode::usage, "{} holds the title '{}', not '{}'; uninstall it or choose another folder",
         to_utf8(install.paths().root), before->keys.title, state.keys.title);
  }

  Session session(context, install, std::move(state), options);
  const Channel channel = session.check();
  if (same_roots && session.state().keys.number < before->keys.number) {
    fail(ErrorCode::untrusted, "the source lacks key set {}, which this install has seen; try again later",
         before->keys.number);
  }
  if (same_roots) session.remember_check();
  if (version.empty()) return session.sync_to(session.choose(channel));
  session.goal().pinned_version = version;
  return session.sync_to(session.require_version(channel, version));
}

SyncReport update(Context& context, const Path& folder, const SyncOptions& options) {
  Install install(context.fs, folder);
  Session session(context, install, install.require_state(), options);
  std::optional<Channel> channel;
  const auto unreachable = catch_error(ErrorCode::unavailable, [&] { channel = session.check(); });
  if (channel) {
    session.remember_check();
    return session.sync_to(session.choose(*channel));
  }

  const auto ready = options.source.empty() ? ready_offline(session.state()) : std::nullopt;
  if (!ready) throw Error(unreachable.value());
  context.log(LogLevel::warning,
              "going on with version {}, which is on this disk, though the channel cannot be checked: {}",
              ready->version, unreachable.value().what());
  return session.sync_to(ready);
}

SyncReport repair(Context& context, const Path& folder, const SyncOptions& options) {
  Install install(context.fs, folder);
  Session session(context, install, install.require_state(), options);
  session.goal().hash_everything = true;
  if (options.swarm != nullptr && !catch_error(ErrorCode::unavailable, [&] { session.check(); }))
    session.remember_check();
  return session.sync_to(require_installed(install.paths(), session.state()));
}

SyncReport rollback(Context& context, const Path& folder, const SyncOptions& options) {
  Install install(context.fs, folder);
  Session session(context, install, install.require_state(), options);
  const State& state = session.state();
  if (!state.previous)
    fail(ErrorCode::no_release, "{} has had no earlier release; `shoal pin` fetches any version",
         to_utf8(install.paths().root));
  if (state.rolled_back) {
    fail(ErrorCode::no_release,
         "{} is already rolled back from version {}; `shoal pin` goes to any version, and `shoal unpin` "
         "follows the channel again",
         to_utf8(install.paths().root), state.previous->version);
  }

  session.goal().pinned_version = state.previous->version;
  return session.sync_to(state.previous);
}

SyncReport pin(Context& context, const Path& folder, const std::string& version, const SyncOptions& options) {
  check_label(version, "version");
  Install install(context.fs, folder);
  Session session(context, install, install.require_state(), options);
  session.goal().pinned_version = version;
  const State& state = session.state();
  for (const auto* kept : {&state.installed, &state.previous, &state.staged}) {
    if (kept->has_value() && (*kept)->version == version && (*kept)->channel == state.channel)
      return session.sync_to(*kept);
  }
  const Channel channel = session.check();
  session.remember_check();
  return session.sync_to(session.require_version(channel, version));
}

bool unpin(Context& context, const Path& folder) {
  Install install(context.fs, folder);
  State state = install.require_state();
  const bool was_pinned = !std::exchange(state.pinned_version, "").empty();
  install.save(state);
  return was_pinned;
}

SyncReport uninstall(Context& context, const Path& folder, const SyncOptions& options) {
  Install install(context.fs, folder);
  Session session(context, install, install.require_state(), options);
  // A full disk is a common reason to uninstall, and even that commit needs a little room.
  const InstallPaths& paths = install.paths();
  if (!options.dry_run &&
      context.fs.free_space(paths.root) < commit_reserve(install.inventory().stamps.size())) {
    const auto no_leases = lock_out_leases(context.fs, paths);
    for (const Path& spare : {paths.index, paths.stages, paths.retained}) remove_tree(context.fs, spare);
  }
  SyncReport report = session.sync_to(std::nullopt);
  if (!options.dry_run) install.erase();
  return report;
}

VerifyReport verify(Context& context, const Path& folder) {
  const Install install(context.fs, folder);
  const InstallPaths& paths = install.paths();
  const Offer& offer = require_installed(paths, install.require_state());
  const auto release = read_whole_release(context.fs, paths, offer.release);
  if (!release)
    fail(ErrorCode::damaged, "the list of files in {} is damaged; run `shoal repair` on it",
         to_utf8(paths.root));

  const Manifest& manifest = release->manifest;
  const DiskTraits disk = context.fs.traits(paths.root);
  std::vector<Finding> findings = inspect(context, paths, manifest, {}, disk);
  settle_doubts(context, paths, manifest, disk, findings);
  VerifyReport report{offer.version, manifest.file_count(), manifest.total_size()};
  for (size_t i = 0; i < findings.size(); ++i) {
    if (!findings[i].exact)
      (findings[i].info.exists() ? report.changed : report.missing).push_back(manifest.entries[i].path);
  }
  return report;
}

Status status(Context& context, const Path& folder, const HostVersions&) {
  const Viewer viewer(context.fs, folder);
  const State& state = viewer.state;
  Status status{.title = state.keys.title,
                .source = redacted(state.source),
                .channel = state.channel,
                .pinned = !state.pinned_version.empty()};
  if (state.previous) status.previous_version = state.previous->version;
  if (state.staged && state.stage_complete &&
      context.fs.info(viewer.paths.stage(state.staged->release)).exists())
    status.staged_version = state.staged->version;
  if (const auto channel = state.last_channel()) status.offered_version = channel->offers.front().version;
  for (const Path& file : files_below(context.fs, viewer.paths.displaced)) {
    ++status.displaced_files;
    status.displaced_size += context.fs.info(file).size;
  }
  if (!state.installed) return status;
  status.version = state.installed->version;
  if (const auto release = read_kept_release(context.fs, viewer.paths, state.installed->release)) {
    status.files = release->manifest.file_count();
    status.size = release->manifest.total_size();
    status.meta = release->header.meta;
  }
  return status;
}

Lease lease(Context& context, const Path& folder) {
  Viewer viewer(context.fs, folder);
  require_installed(viewer.paths, viewer.state);
  return std::move(viewer.lease);
}

}  // namespace shoal

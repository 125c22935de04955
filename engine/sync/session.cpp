#include "engine/sync/session.h"

#include "engine/repository/dropped.h"
#include "engine/repository/objects.h"
#include "engine/seal/device_keys.h"
#include "engine/seal/preloaded.h"
#include "engine/sources/refusal.h"
#include "engine/sync/channel_check.h"
#include "engine/sync/install_source.h"
#include "engine/sync/preloading.h"
#include "protocol/names.h"

namespace shoal {
namespace {

// A folder is remembered by its absolute path, since the next command may run from anywhere.
std::string to_remember(FileSystem& fs, const std::string& location) {
  return location.find("://") != std::string::npos ? location : to_utf8(fs.resolve(to_path(location)));
}

void impose_trust(State& state, const KeySet& trust) {
  KeySet stored;
  catch_error(ErrorCode::untrusted, [&] { stored = verified_keys(trust, state.key_set_files); });
  // A key set from before the title file's may name keys that have since been revoked.
  if (stored.number > trust.number) {
    state.keys = std::move(stored);
    return;
  }
  if (!trust.title.empty() && !state.keys.title.empty() && trust.title != state.keys.title) {
    fail(ErrorCode::untrusted, "the folder holds the title '{}', not '{}'; uninstall it or choose another",
         state.keys.title, trust.title);
  }
  restart_trust(state, trust);
}

// What was staged before a revocation may be the thief's, and a pin would commit it unchecked.
void unstage_if_revoked(State& state, const KeySet& before, const KeySet& now) {
  if (now.revoked.size() <= before.revoked.size()) return;
  state.staged.reset();
  state.stage_complete = false;
}

// A full disk is reported by the plan.
void try_saving(Install& install, const std::function<void(State&)>& change) {
  if (!install.state() || !install.state()->installed) return;
  State saved = *install.state();
  change(saved);
  catch_error(ErrorCode::disk, [&] { install.save(saved); });
}

}  // namespace

State with_options(FileSystem& fs, State state, const SyncOptions& options) {
  if (!options.source.empty()) state.source = to_remember(fs, options.source);
  if (!options.channel.empty()) state.channel = to_channel_name(options.channel);
  if (!options.mirrors.empty()) state.mirrors.clear();
  for (const std::string& mirror : options.mirrors) state.mirrors.push_back(to_remember(fs, mirror));
  if (!options.network.ca_file.empty()) state.ca_file = to_remember(fs, options.network.ca_file);
  if (!options.device_id.empty()) check_label(state.device_id = options.device_id, "device id");
  if (state.device_id.empty()) state.device_id = random_hex(16);
  for (const auto& [name, version] : options.host) {
    for (auto& pair : to_host_versions(std::array{fmt::format("{}={}", name, version)}))
      state.host[pair.first] = pair.second;
  }
  if (!options.groups.empty()) state.groups = {to_group_words(options.groups)};
  if (!options.bases.empty()) state.bases.clear();
  for (const std::string& base : options.bases) {
    if (base != "none") state.bases.push_back(to_base_location(fs, base));
  }
  if (options.retain_limit)
    state.retain_limit = *options.retain_limit == UINT64_MAX ? std::nullopt : options.retain_limit;
  if (options.trust) impose_trust(state, options.trust->trust);
  return state;
}

bool restart_trust(State& state, const KeySet& trust) {
  const auto shares_a_root = [&](const std::vector<PublicKey>& roots) {
    return std::ranges::find_first_of(trust.root_keys, roots) != trust.root_keys.end();
  };
  const bool knows_a_root = shares_a_root(state.trusted_roots) || shares_a_root(state.keys.root_keys);
  // New roots with a later key set are a rotation. Otherwise their numbers have nothing to do with the old
  // ones.
  const bool carries_on = knows_a_root || trust.number >= state.keys.number;
  if (!knows_a_root) state.trusted_roots = trust.root_keys;
  if (!carries_on) state.seen_channels.clear();
  const std::string title = trust.title.empty() ? state.keys.title : trust.title;
  state.keys = trust;
  state.keys.title = title;
  state.keys_checked_at = 0;
  return carries_on;
}

void remember_check(Install& install, const State& checked) {
  try_saving(install, [&](State& saved) {
    unstage_if_revoked(saved, saved.keys, checked.keys);
    saved.keys = checked.keys;
    saved.key_set_files = checked.key_set_files;
    saved.keys_checked_at = checked.keys_checked_at;
    saved.seen_channels = checked.seen_channels;
    saved.host = checked.host;
  });
}

Choice choose_offer(const Channel& channel, const State& state, const Health& health) {
  Device device{state.device_id, state.host, state.installed};
  for (const Offer& offer : health.quarantined) device.quarantined.push_back(offer.release);
  if (state.previous) device.had.push_back(state.previous->release);
  return choose_offer(with_known_keys(channel, state), device);
}

std::optional<Misfit> find_obstacle(const State& state, const Offer& offer) {
  std::optional<Misfit> obstacle = find_misfit(offer.requirements, state.host);
  if (const auto seen = state.seen_channels.find(offer.channel);
      !obstacle && seen != state.seen_channels.end()) {
    const Channel channel = decode_channel(seen->second);
    if (is_forbidden(channel, offer))
      obstacle = {fmt::format("may not start, since channel {} requires {} or later", offer.channel,
                              printable(channel.min_version))};
  }
  if (obstacle) obstacle->reason = fmt::format("version {} {}", offer.version, obstacle->reason);
  return obstacle;
}

const Offer& require_installed(const InstallPaths& paths, const State& state) {
  if (!state.installed)
    fail(ErrorCode::no_release,
         "the install in {} is unfinished; update the game to finish it (`shoal update`)",
         to_utf8(paths.root));
  return *state.installed;
}

Session::Session(Context& context, Install& install, State state, const SyncOptions& options)
    : context_(context),
      install_(install),
      options_(options),
      health_(read_health(context.fs, install.paths())) {
  switches_channel_ = !options.channel.empty() && to_channel_name(options.channel) != state.channel;
  State& next = goal_.state = with_options(context.fs, std::move(state), options);
  next.confirmed = last_confirmed(next, health_);
  goal_.pinned_version = next.pinned_version;
  goal_.defers = options.required_only || options.metered;
  // At once, since content that no longer fits must not start even if this command fails.
  if (!options.dry_run) try_saving(install, [&](State& saved) { saved.host = next.host; });
  source_ = open_preloaded_source(context, {context.fs, install.paths()},
                                  open_install_source(context, next, options.network));
}

Channel Session::check() {
  Channel channel = check_channel(context_, *source_, goal_.state);
  if (const auto& saved = install_.state()) unstage_if_revoked(goal_.state, saved->keys, goal_.state.keys);
  source_->name_title(goal_.state.keys.title);
  source_->add_mirrors(channel.mirrors);
  is_checked_ = true;
  // Only a channel that was just seen can allow peers.
  goal_.swarm = channel.peers_off ? nullptr : options_.swarm;
  goal_.trackers = channel.trackers;
  if (channel.peers_off && options_.swarm != nullptr)
    context_.log(LogLevel::step, "the channel has peers off");
  return with_known_keys(std::move(channel), goal_.state, &context_);
}

void Session::remember_check() {
  if (!options_.dry_run) shoal::remember_check(install_, state());
}

Channel Session::check_and_remember() {
  Channel channel;
  const auto refusal = catch_error(ErrorCode::untrusted, [&] { channel = check(); });
  if (!refusal || state().keys.number > install_.require_state().keys.number) remember_check();
  if (refusal) throw Error(*refusal);
  return channel;
}

void Session::check_for_peers() {
  if (options_.swarm == nullptr) return;
  // An expired or revoked channel must not keep the installed release from being made whole.
  const auto refusal = catch_error(
      ErrorCode::untrusted, [&] { catch_error(ErrorCode::unavailable, [&] { check_and_remember(); }); });
  if (refusal) context_.log(LogLevel::warning, "going on without peers: {}", refusal->what());
}

Offer Session::require_version(const Channel& channel, const std::string& version) {
  if (const auto offer = find_version(*source_, channel, version))
    return with_key(context_, *source_, state(), channel, *offer);
  fail(ErrorCode::no_release, "channel {} has no version {}; its newest is {}", state().channel, version,
       channel.offers.front().version);
}

Offer Session::choose(const Channel& channel) {
  State& next = state();
  if (!goal_.pinned_version.empty()) {
    // A switch of channel that was staged or interrupted.
    if (next.staged && next.staged->version == goal_.pinned_version && next.staged->channel == next.channel)
      return *next.staged;
    if (!next.installed || next.installed->version != goal_.pinned_version || switches_channel_)
      return require_version(channel, goal_.pinned_version);
    if (const auto obstacle = find_obstacle(next, *next.installed))
      fail(ErrorCode::no_release,
           "the pinned {}; let the game follow its channel again (`shoal unpin`), and update it",
           obstacle->reason);
    return *next.installed;
  }
  Choice choice = choose_offer(channel, next, health_);
  if (choice.locked) {
    // The key of a later release may open it, as after a rollback.
    Offer opened = with_key(context_, *source_, next, channel, *choice.locked);
    if (!opened.is_locked())
      choice.offer = std::move(opened);
    else
      locked_ = std::move(opened);
  }
  if (!choice.offer && locked_) return *locked_;
  if (!choice.offer) {
    fail(ErrorCode::no_release, "channel {} has no release for this host: {}; {}", next.channel,
         choice.refusal,
         choice.host_is_too_old
             ? "update the app"
             : "try again later, or check the channel and the host's versions (--channel, --host)");
  }
  if (!choice.refusal.empty())
    context_.log(choice.host_is_too_old ? LogLevel::warning : LogLevel::step, "passed over: {}",
                 choice.refusal);
  if (next.staged && next.staged->release != choice.offer->release) {
    next.staged.reset();
    next.stage_complete = false;
  }
  return *choice.offer;
}

std::optional<Offer> Session::ready_offline() {
  const State& next = state();
  const auto channel = next.last_channel();
  // A channel from before the newest key set may be the work of a revoked key.
  if (!channel || channel->position.key_set < next.keys.number || !next.pinned_version.empty())
    return std::nullopt;
  auto offer = choose_offer(with_known_keys(*channel, next, &context_), next, health_).offer;
  const auto is_offer = [&](const std::optional<Offer>& kept) {
    return offer && kept && kept->release == offer->release;
  };
  if (is_offer(next.installed)) return std::nullopt;
  if (offer && is_preloaded(context_.fs, install_.paths(), *offer, next)) return offer;
  return is_offer(next.previous) || is_offer(next.confirmed) || (next.stage_complete && is_offer(next.staged))
             ? offer
             : std::nullopt;
}

std::optional<Offer> Session::fallback() {
  const State& next = state();
  if (!next.confirmed || !next.pinned_version.empty() || find_obstacle(next, *next.confirmed))
    return std::nullopt;
  const auto channel = next.last_channel();
  if (channel && std::ranges::count(channel->withdrawn, next.confirmed->release) > 0) return std::nullopt;
  return next.confirmed;
}

SyncReport Session::sync_to(std::optional<Offer> target) {
  State& next = state();
  if (target && (!next.installed || next.installed->release != target->release)) {
    if (const auto obstacle = find_obstacle(next, *target))
      fail(ErrorCode::no_release, "{}; choose another version", obstacle->reason);
  }
  goal_.target = std::move(target);
  if (!is_checked_) {
    // A source that no channel came from serves this run only, in case it was mistyped.
    const State& before = install_.require_state();
    next.source = before.source;
    next.mirrors = before.mirrors;
    next.ca_file = before.ca_file;
  }
  const bool is_first =
      goal_.target && !next.installed && !goal_.defers && !options_.dry_run && !options_.stage_only;
  SyncReport report;
  if (goal_.target && goal_.target->is_locked()) {
    locked_ = goal_.target;
    report.awaits_key = true;
  } else {
    try {
      report =
          is_first ? sync_required_first() : sync_preloaded(context_, install_, *source_, goal_, options_);
    } catch (const SourceFailure&) {
      if (is_checked_ && goal_.target) explain_if_dropped(*source_, next.last_channel(), *goal_.target);
      throw;
    }
  }
  if (!options_.dry_run) sweep_preloads(context_, install_, locked_);
  if (locked_) preload(context_, install_, *source_, goal_, *locked_, options_, report);
  report.channel_checked = is_checked_;
  if (const auto channel = next.last_channel())
    report.offered_version = choose_offer(*channel, next, health_).offer.value_or(Offer()).version;
  return report;
}

SyncReport Session::sync_offline_to(const Offer& target) {
  goal_.defers = true;
  return sync_to(target);
}

SyncReport Session::sync_required_first() {
  goal_.defers = true;
  SyncReport first = sync_preloaded(context_, install_, *source_, goal_, options_);
  if (first.complete || first.awaits_consent) return first;
  context_.log(LogLevel::step, "playable version={}", first.version);
  if (options_.on_playable) options_.on_playable();

  goal_.defers = false;
  goal_.state = install_.require_state();
  SyncReport rest = sync_preloaded(context_, install_, *source_, goal_, options_);
  rest.from_version.clear();
  rest.changed = true;
  rest.files_written += first.files_written;
  rest.bytes_from_peers += first.bytes_from_peers;
  rest.bytes_reused -= std::min(rest.bytes_reused, first.size - first.bytes_reused);
  return rest;
}

Viewer::Viewer(FileSystem& fs, const Path& folder) : paths(fs.resolve(folder)) {
  if (!fs.info(paths.state).exists()) fail_without_state(paths, false);
  std::optional<State> found;
  const auto damage = catch_error(ErrorCode::damaged, [&] {
    lease = take_lease(fs, paths);
    found = read_state(fs, paths.state);
  });
  if (!found) fail_without_state(paths, damage.has_value());
  state = std::move(*found);
}

}  // namespace shoal

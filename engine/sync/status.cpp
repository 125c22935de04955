// The calls of engine/sync/client.h that change no game file.
#include "engine/seal/device_keys.h"
#include "engine/sync/channel_check.h"
#include "engine/sync/holdings.h"
#include "engine/sync/inspection.h"
#include "engine/sync/install_source.h"
#include "engine/sync/preloading.h"
#include "engine/sync/session.h"
#include "engine/sync/target.h"
#include "store/kept_releases.h"

namespace shoal {
namespace {

void judge(Status& status, const State& state, const Choice& choice) {
  const auto obstacle =
      state.installed ? find_obstacle(state, *state.installed) : Misfit{"the install is unfinished"};
  const bool has_update =
      choice.offer && (!state.installed || choice.offer->release != state.installed->release);
  status.startable = !obstacle;
  if (has_update && (obstacle || !status.pinned)) {
    status.verdict = obstacle ? Verdict::update_required : Verdict::update_available;
  } else if (choice.host_is_too_old || (obstacle && obstacle->host_is_too_old)) {
    status.verdict = Verdict::app_too_old;
  } else if (obstacle) {
    status.verdict = Verdict::update_required;
  }
  status.reason = obstacle ? obstacle->reason : choice.host_is_too_old ? choice.refusal : "";
}

void count_files(Status& status, const Release& release, const Inventory& inventory,
                 const GroupChoice& choice) {
  const std::vector<Need> needs = choose_groups(release.header.groups, choice);
  for (size_t i = 0; i < needs.size(); ++i) status.groups.push_back({release.header.groups[i], needs[i]});
  for (uint32_t i = 0; i < release.manifest.entries.size(); ++i) {
    const Entry& entry = release.manifest.entries[i];
    if (!entry.is_file()) continue;
    GroupStatus& group = status.groups[entry.group];
    ++group.files;
    group.size += entry.size;
    if (inventory.lacks(i)) continue;
    ++group.files_held;
    group.size_held += entry.size;
    ++status.files;
    status.size += entry.size;
  }
}

Status describe(FileSystem& fs, const InstallPaths& paths, const State& state, const Health& health,
                const Choice& choice) {
  Status status{.title = state.keys.title,
                .source = redacted(state.source),
                .channel = state.channel,
                .device_id = state.device_id,
                .pinned = !state.pinned_version.empty()};
  if (state.previous) status.previous_version = state.previous->version;
  if (state.staged && state.stage_complete && fs.info(paths.stage(state.staged->release)).exists())
    status.staged_version = state.staged->version;
  if (choice.offer) status.offered_version = choice.offer->version;
  if (choice.locked) {
    status.locked_version = choice.locked->version;
    status.preloaded = is_preloaded(fs, paths, *choice.locked, state, choice.offer);
  }
  judge(status, state, choice);
  for (const Offer& offer : health.quarantined) {
    if (!state.installed || state.installed->release != offer.release)
      status.quarantined.push_back(offer.version);
  }
  for (const Path& file : files_below(fs, paths.displaced)) {
    ++status.displaced_files;
    status.displaced_size += fs.info(file).size;
  }
  if (!state.installed) return status;
  status.version = state.installed->version;
  status.confirmed = last_confirmed(state, health).value_or(Offer()).release == state.installed->release;
  status.failures = health.failures_of(state.installed->release);
  if (const auto release = read_kept_release(fs, paths, state.installed->release)) {
    count_files(status, *release,
                recall_inventory(read_inventory(fs, paths.inventory), *release, state.groups), state.groups);
    status.meta = release->header.meta;
  }
  return status;
}

}  // namespace

VerifyReport verify(Context& context, const Path& folder, const SyncOptions& options) {
  const Install install(context.fs, folder);
  const InstallPaths& paths = install.paths();
  const State state = with_options(context.fs, install.require_state(), options);
  const Offer& offer = require_installed(paths, state);
  const auto release = read_whole_release(context.fs, paths, offer.release);
  if (!release) fail_without_manifest(paths);

  const Manifest& manifest = release->manifest;
  const DiskTraits disk = context.fs.traits(paths.root);
  const Base base(context.fs, state.bases, options.base_files);
  Inventory inventory = recall_inventory(install.inventory(), *release, state.groups);
  for (uint32_t i = 0; i < manifest.entries.size(); ++i) inventory.doubt(i);
  std::vector<Finding> findings = inspect(context, paths, manifest, inventory.stamps, disk);
  settle_doubts(context, paths, manifest, disk, findings);
  inspect_borrowed(base, manifest, inventory, findings);
  settle_borrowed(context, base, manifest, findings);

  VerifyReport report{offer.version};
  for (uint32_t i = 0; i < findings.size(); ++i) {
    const Entry& entry = manifest.entries[i];
    if (inventory.lacks(i)) continue;
    report.files += entry.is_file() ? 1 : 0;
    report.size += entry.size;
    if (!findings[i].exact)
      (findings[i].info.exists() ? report.changed : report.missing).push_back(entry.path);
  }
  return report;
}

Status status(Context& context, const Path& folder, const HostVersions& host) {
  const Viewer viewer(context.fs, folder);
  const State state = with_options(context.fs, viewer.state, {.host = host});
  const Health health = read_health(context.fs, viewer.paths);
  const auto channel = state.last_channel();
  return describe(
      context.fs, viewer.paths, state, health,
      channel ? choose_offer(with_known_keys(*channel, state, &context), state, health) : Choice());
}

Status check(Context& context, const Path& folder, const SyncOptions& options) {
  // No lease is held meanwhile, since it would keep an update from committing.
  const State before = Viewer(context.fs, folder).state;
  State checked = with_options(context.fs, before, options);
  const auto source = open_install_source(context, checked, options.network);
  Channel channel;
  const auto refusal =
      catch_error(ErrorCode::untrusted, [&] { channel = check_channel(context, *source, checked); });
  // A revocation counts even if the channel that came with it does not.
  if (refusal ? checked.keys.number > before.keys.number : checked != before) {
    catch_error(ErrorCode::busy, [&] {
      Install install(context.fs, folder);
      if (install.require_state().seen_channels == before.seen_channels) remember_check(install, checked);
    });
  }
  if (refusal) throw Error(*refusal);

  const Health health = read_health(context.fs, InstallPaths(context.fs.resolve(folder)));
  const Choice choice = choose_offer(with_known_keys(channel, checked, &context), checked, health);
  std::optional<ReleaseHeader> offered;
  if (choice.offer && (!checked.installed || checked.installed->release != choice.offer->release))
    offered = RemoteRelease(context, *source, *choice.offer).header().header;

  const Viewer viewer(context.fs, folder);
  checked.installed = viewer.state.installed;
  Status status = describe(context.fs, viewer.paths, checked, health, choice);
  status.offered_meta = offered ? offered->meta : status.meta;
  return status;
}

Lease lease(Context& context, const Path& folder) {
  Viewer viewer(context.fs, folder);
  require_installed(viewer.paths, viewer.state);
  return std::move(viewer.lease);
}

}  // namespace shoal

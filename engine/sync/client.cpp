#include "engine/sync/client.h"

#include <utility>

#include "engine/sync/session.h"
#include "protocol/names.h"
#include "store/kept_releases.h"

namespace shoal {
namespace {

void change_choice(GroupChoice& choice, std::span<const Group> groups, std::span<const std::string> added,
                   std::span<const std::string> dropped) {
  const auto shares_a_word = [](std::span<const std::string> first, std::span<const std::string> second) {
    return std::ranges::find_first_of(first, second) != first.end();
  };
  if (const auto both = std::ranges::find_first_of(added, dropped); both != added.end())
    fail(ErrorCode::usage, "'{}' is both added and dropped; leave out one of the two", *both);
  // A name outranks a tag, but not a tag of a later call.
  for (const Group& group : groups) {
    if (shares_a_word(group.tags, added)) std::erase(choice.dropped, group.name);
    if (shares_a_word(group.tags, dropped)) std::erase(choice.words, group.name);
  }
  // The widest words go first, so that the others are exceptions to them.
  if (std::ranges::count(dropped, "all") > 0) choice.drop("all");
  for (const std::string& word : added) choice.add(word);
  for (const std::string& word : dropped) {
    if (word != "all") choice.drop(word);
  }
  check_dropped(groups, choice, dropped);
}

}  // namespace

SyncReport install(Context& context, const Path& folder, const TitleFile& title, const std::string& version,
                   const SyncOptions& options) {
  if (options.source.empty()) fail(ErrorCode::usage, "name a source: a URL or a repository folder");
  Install install(context.fs, folder);
  const std::optional<State> before =
      install.state() && install.state()->installed ? install.state() : std::nullopt;
  State state = before.value_or(State{.channel = std::string(kDefaultChannel)});
  // What the host trusts now counts, not what the disk remembers.
  const bool carries_on = restart_trust(state, title.trust) && before;
  state.title_urls = title.urls;
  state.mirrors.clear();
  state.ca_file.clear();
  if (before && state.keys.title != before->keys.title) {
    fail(ErrorCode::usage, "{} holds the title '{}', not '{}'; uninstall it or choose another folder",
         to_utf8(install.paths().root), before->keys.title, state.keys.title);
  }

  Session session(context, install, std::move(state), options);
  const Channel channel = session.check();
  if (carries_on && session.state().keys.number < before->keys.number) {
    fail(ErrorCode::untrusted, "the source lacks key set {}, which this install has seen; try again later",
         before->keys.number);
  }
  if (carries_on) session.remember_check();
  if (version.empty()) return session.sync_to(session.choose(channel));
  session.goal().pinned_version = version;
  return session.sync_to(session.require_version(channel, version));
}

SyncReport update(Context& context, const Path& folder, const SyncOptions& options) {
  Install install(context.fs, folder);
  Session session(context, install, install.require_state(), options);
  std::optional<Channel> channel;
  const auto unreachable =
      catch_error(ErrorCode::unavailable, [&] { channel = session.check_and_remember(); });
  if (channel) return session.sync_to(session.choose(*channel));

  const auto ready = options.source.empty() ? session.ready_offline() : std::nullopt;
  if (!ready) throw Error(unreachable.value());
  context.log(LogLevel::warning,
              "going on with version {}, which is on this disk, though the channel cannot be checked: {}",
              ready->version, unreachable.value().what());
  return session.sync_offline_to(*ready);
}

SyncReport repair(Context& context, const Path& folder, const SyncOptions& options) {
  Install install(context.fs, folder);
  Session session(context, install, install.require_state(), options);
  session.goal().hash_everything = true;
  session.check_for_peers();
  return session.sync_to(require_installed(install.paths(), session.state()));
}

SyncReport rollback(Context& context, const Path& folder, const SyncOptions& options) {
  Install install(context.fs, folder);
  Session session(context, install, install.require_state(), options);
  const State& state = session.state();
  if (!state.previous)
    fail(ErrorCode::no_release, "{} has had no earlier release; choose a version to fetch (`shoal pin`)",
         to_utf8(install.paths().root));
  if (state.rolled_back) {
    fail(ErrorCode::no_release,
         "{} is already rolled back from version {}; choose any version (`shoal pin`), or follow the "
         "channel again (`shoal unpin`)",
         to_utf8(install.paths().root), state.previous->version);
  }

  session.goal().pinned_version = state.previous->version;
  return session.sync_offline_to(Offer(*state.previous));
}

SyncReport pin(Context& context, const Path& folder, const std::string& version, const SyncOptions& options) {
  check_label(version, "version");
  Install install(context.fs, folder);
  Session session(context, install, install.require_state(), options);
  session.goal().pinned_version = version;
  const State& state = session.state();
  for (const auto* kept : {&state.installed, &state.previous, &state.confirmed, &state.staged}) {
    if (kept->has_value() && (*kept)->version == version && (*kept)->channel == state.channel)
      return session.sync_to(*kept);
  }
  return session.sync_to(session.require_version(session.check_and_remember(), version));
}

SyncReport change_groups(Context& context, const Path& folder, std::span<const std::string> add,
                         std::span<const std::string> drop, const SyncOptions& options) {
  Install install(context.fs, folder);
  Session session(context, install, install.require_state(), options);
  const Offer installed = require_installed(install.paths(), session.state());
  const auto release = read_kept_entry_list(context.fs, install.paths(), installed.release);
  if (!release) fail_without_manifest(install.paths());
  const std::vector<Group>& groups = release->header.groups;
  const std::vector<std::string> dropped = to_group_words(drop);
  const std::vector<std::string> added = to_group_words(add);
  for (const auto* words : {&dropped, &added}) check_group_words(groups, *words);
  change_choice(session.state().groups, groups, added, dropped);
  session.check_for_peers();
  return session.sync_to(installed);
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

}  // namespace shoal

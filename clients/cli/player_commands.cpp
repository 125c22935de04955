#include "clients/cli/commands.h"
#include "clients/cli/network_arguments.h"
#include "clients/cli/peer_arguments.h"
#include "clients/cli/player_arguments.h"
#include "clients/cli/player_printer.h"
#include "clients/cli/printer.h"
#include "clients/cli/process.h"
#include "clients/cli/typed_file.h"
#include "engine/discovery/find_node.h"
#include "engine/health/reporter.h"
#include "engine/sync/seeding.h"

namespace shoal::cli {
namespace {

std::string choose_node(Context& context, const Arguments& arguments, const std::optional<TitleFile>& title) {
  const PeerArguments& peers = arguments.peers;
  return shoal::choose_node(
      context, arguments.node, peers.reach == "off" ? std::nullopt : std::optional(peers.listen),
      [&] { return title ? title->trust.title : status(context, to_path(arguments.folder)).title; });
}

std::chrono::milliseconds to_duration(double seconds) {
  return std::chrono::milliseconds(static_cast<int64_t>(seconds * 1000));
}

SyncReport change_install(Context& context, const Arguments& arguments, const std::optional<TitleFile>& title,
                          const SyncOptions& options) {
  const Path folder = to_path(arguments.folder);
  const std::string& command = arguments.command;
  if (title) return install(context, folder, *title, arguments.version, options);
  if (command == "update") return update(context, folder, options);
  if (command == "repair") return repair(context, folder, options);
  if (command == "rollback") return rollback(context, folder, options);
  if (command == "pin") return pin(context, folder, arguments.version, options);
  if (command == "groups")
    return change_groups(context, folder, arguments.added_groups, arguments.dropped_groups, options);
  if (command == "uninstall") return uninstall(context, folder, options);
  fail(ErrorCode::bug, "nothing handles the command {}", command);
}

Outcome run_change(Context& context, const Arguments& arguments) {
  SyncOptions options = sync_options(arguments);
  const std::unique_ptr<Swarm> swarm = open_swarm(context, arguments.peers, options.network.bytes_per_second);
  options.swarm = swarm.get();
  if (!arguments.json) options.on_playable = [] { print_now("The game can start; the download goes on.\n"); };
  std::optional<TitleFile> title;
  if (arguments.command == "install") title = read_typed_file(arguments.trust, parse_title_file);
  options.network.node = choose_node(context, arguments, title);
  HealthReporter health(context, to_path(arguments.folder), health_options(arguments.health), options.network,
                        title ? title->trust.title : "");
  const SyncReport report =
      health.watch(options, [&] { return change_install(context, arguments, title, options); });
  std::string result = format_sync(arguments, report);
  if (report.awaits_consent && !arguments.dry_run)
    return {std::move(result), static_cast<int>(ErrorCode::waiting)};
  const int exit_code = report.awaits_key && !arguments.dry_run ? static_cast<int>(ErrorCode::waiting) : 0;
  if (!swarm) return {std::move(result), exit_code};

  // The game can start now, so nothing that goes wrong from here on is a failure.
  print_now(result);
  if (arguments.linger_seconds <= 0 || arguments.dry_run) return {"", exit_code};
  try {
    seed_installs(context, *swarm, std::array{to_path(arguments.folder)},
                  {.network = options.network,
                   .duration = to_duration(arguments.linger_seconds),
                   .channel_is_fresh = report.channel_checked},
                  {});
  } catch (const Error& error) {
    context.log(LogLevel::warning, "not lingering: {}", error.what());
  }
  return {"", exit_code};
}

Outcome run_seed(Context& context, const Arguments& arguments) {
  const std::unique_ptr<Swarm> swarm = open_swarm(context, arguments.peers);
  if (!swarm) fail(ErrorCode::usage, "say whom to seed to: add --peers lan or --peers internet");
  std::vector<Path> folders;
  for (const std::string& folder : arguments.folders) folders.push_back(to_path(folder));
  seed_installs(
      context, *swarm, folders,
      {.network = network_options(arguments.network), .refresh = to_duration(arguments.refresh_seconds)},
      [&] { print_seeding(*swarm); });
  return {format_seeded(arguments, swarm->bytes_uploaded())};
}

Outcome run_status(Context& context, const Arguments& arguments) {
  return {
      format_status(arguments, status(context, to_path(arguments.folder), to_host_versions(arguments.host)))};
}

Outcome run_check(Context& context, const Arguments& arguments) {
  return {format_status(arguments, check(context, to_path(arguments.folder), sync_options(arguments)))};
}

Outcome run_groups(Context& context, const Arguments& arguments) {
  if (arguments.fetch || !arguments.added_groups.empty() || !arguments.dropped_groups.empty())
    return run_change(context, arguments);
  return {format_groups(arguments, status(context, to_path(arguments.folder)))};
}

Outcome run_verify(Context& context, const Arguments& arguments) {
  HealthReporter health(context, to_path(arguments.folder), health_options(arguments.health), {});
  const VerifyReport report = verify(context, to_path(arguments.folder));
  health.verified(report);
  return {format_verify(arguments, report), report.is_whole() ? 0 : static_cast<int>(ErrorCode::damaged)};
}

Outcome run_unpin(Context& context, const Arguments& arguments) {
  return {format_unpin(arguments, unpin(context, to_path(arguments.folder)))};
}

Command with_changes(Command command, Arguments& to) {
  with_folder(command, to)
      .flag("--dry-run", to.dry_run, "Tell the download and the disk space needed, and change nothing")
      .flag("--discard-changes", to.discard_changes,
            "Overwrite changed and foreign files instead of moving them aside")
      .repeated("--reuse", to.reuse, "A folder that may hold some of the data; may be repeated")
      .repeated("--mirror", to.mirrors, "Another URL or folder of the repository; may be repeated")
      .text("--node", to.node, "A LAN cache node's URL, 'auto' to look for one, or 'off'")
      .flag("--required-only", to.required_only, "Download only for the groups that the game needs to start")
      .text("--max-download", to.max_download,
            "Stop with exit code 9 rather than download more, such as 50MB")
      .text("--retain", to.retain, "Bytes to keep at most for rollbacks from now on, such as 2GB, or 'all'")
      .choice("--prefer", to.prefer, {"bytes", "time"},
              "What to save where a patch costs more time than it saves");
  declare_host_options(command, to);
  declare_release_key_option(command, to.seal);
  declare_health_options(command, to.health);
  declare_network_options(command, to.network);
  return command;
}

Command with_peers(Command command, Arguments& to) {
  declare_peer_options(command, to.peers);
  return command.number("--linger", to.linger_seconds, 0, 1e8,
                        "Seconds to go on sharing afterwards (default: 0)");
}

Command with_choices(Command command, Arguments& to) {
  return command
      .repeated("--groups", to.groups,
                "Groups or tags to hold besides the required: A,B, 'default', 'all' or 'none'")
      .text("--device-id", to.device_id, "Decides the place in rollouts (default: random, and remembered)");
}

Command with_source(Command command, Arguments& to) {
  return with_changes(command, to)
      .text("--source", to.source, "A new URL or folder to fetch from, from now on");
}

}  // namespace

void declare_player_commands(CommandLine& line, Arguments& to) {
  Command install =
      with_changes(line.add("install", "Install a game, reusing any of its files that are in DIR",
                            "https://cdn.example.com/game game/ --trust studio.key.pub\n"
                            "/media/usb/repo game/ --trust game.title --channel beta --version 1.1",
                            run_change)
                       .required("SOURCE", to.source, "The repository: an http(s) URL or a folder"),
                   to)
          .required("--trust", to.trust, "The studio's public key or title file")
          .text("--channel", to.channel, "The channel to follow (default: stable)")
          .text("--version", to.version, "Install this version and pin it");
  with_peers(with_choices(install, to), to);

  Command update =
      with_source(
          line.add("update", "Move to the channel's newest release",
                   "game/\ngame/ --dry-run\ngame/ --stage --limit 2MB/s\ngame/ --peers lan --linger 60",
                   run_change),
          to)
          .text("--channel", to.channel, "Follow this channel from now on")
          .flag("--stage", to.stage, "Only download; the next update commits it, even offline");
  with_peers(with_choices(update, to), to);

  Command groups =
      with_changes(line.add("groups", "List, add or drop the groups of an install",
                            "game/\ngame/ --add hd,lang=fr --drop lang=en\ngame/ --fetch", run_groups),
                   to)
          .repeated("--add", to.added_groups, "Groups or tags to hold from now on")
          .repeated("--drop", to.dropped_groups, "Groups or tags to remove")
          .flag("--fetch", to.fetch, "Download what the chosen groups still lack, even while the game runs");
  with_peers(groups, to);

  Command seed =
      line.add("seed", "Serve peers from installed games, until it is stopped",
               "game/ other-game/ --peers lan\ngame/ --peers internet --upload-limit 1MB/s", run_seed);
  seed.words("DIR", to.folders, "The games' folders")
      .number("--refresh", to.refresh_seconds, 0.1, 1e6,
              "Seconds between checks of the channel (default: 300)");
  declare_peer_options(seed, to.peers);
  declare_network_options(seed, to.network);

  with_folder(line.add("status", "Tell what is installed, with no network", "game/ --json", run_status), to)
      .repeated("--host", to.host, kHostHelp);
  Command check =
      with_folder(line.add("poll", "Ask the channel whether there is an update, and download none",
                           "game/ --json", run_check),
                  to)
          .repeated("--host", to.host, kHostHelp);
  declare_network_options(check, to.network);
  declare_release_key_option(check, to.seal);
  Command verify =
      with_folder(line.add("verify", "Hash every file and report damage", "game/", run_verify), to);
  declare_health_options(verify, to.health);
  with_peers(
      with_source(line.add("repair", "Hash every file and restore what differs", "game/", run_change), to),
      to);
  with_source(line.add("rollback", "Go back to the previous release, with no network, and pin it", "game/",
                       run_change),
              to);
  with_peers(with_source(line.add("pin", "Move to a version and stay there", "game/ 1.0", run_change), to),
             to)
      .required("VERSION", to.version, "The version to hold");
  with_folder(line.add("unpin", "Let updates follow the channel again", "game/", run_unpin), to);
  with_folder(
      line.add("uninstall", "Remove the game, but not saves, mods or changed files", "game/", run_change), to)
      .flag("--discard-changes", to.discard_changes, "Remove changed files too");
}

}  // namespace shoal::cli

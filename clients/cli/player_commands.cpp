#include "clients/cli/commands.h"
#include "clients/cli/network_arguments.h"
#include "clients/cli/peer_arguments.h"
#include "clients/cli/player_printer.h"
#include "clients/cli/printer.h"
#include "clients/cli/process.h"
#include "clients/cli/typed_file.h"
#include "engine/discovery/find_node.h"
#include "engine/sync/seeding.h"

namespace shoal::cli {
namespace {

SyncOptions sync_options(const Arguments& arguments) {
  SyncOptions options{.source = arguments.source,
                      .channel = arguments.channel,
                      .mirrors = arguments.mirrors,
                      .network = network_options(arguments.network),
                      .discard_changes = arguments.discard_changes,
                      .stage_only = arguments.stage,
                      .dry_run = arguments.dry_run};
  for (const std::string& folder : arguments.reuse) options.reuse.push_back(to_path(folder));
  return options;
}

std::string choose_node(Context& context, const Arguments& arguments, const std::optional<TitleFile>& title) {
  if (!arguments.node.empty() && arguments.node != "auto")
    return arguments.node == "off" ? "" : arguments.node;
  NodeSearch search{.by_name = arguments.node == "auto"};
  const std::string& listen = arguments.peers.listen;
  if (arguments.peers.reach != "off")
    search.local_address = listen.empty() || listen.starts_with(':') ? "0.0.0.0:0" : listen;
  if (!search.by_name && search.local_address.empty()) return "";
  search.title = title ? title->trust.title : status(context, to_path(arguments.folder)).title;
  return find_node(context, search).value_or("");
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
  if (command == "uninstall") return uninstall(context, folder, options);
  fail(ErrorCode::bug, "nothing handles the command {}", command);
}

Outcome run_change(Context& context, const Arguments& arguments) {
  SyncOptions options = sync_options(arguments);
  const std::unique_ptr<Swarm> swarm = open_swarm(context, arguments.peers, options.network.bytes_per_second);
  options.swarm = swarm.get();
  std::optional<TitleFile> title;
  if (arguments.command == "install") title = read_typed_file(arguments.trust, parse_title_file);
  options.network.node = choose_node(context, arguments, title);
  const SyncReport report = change_install(context, arguments, title, options);
  std::string result = format_sync(arguments, report);
  if (!swarm) return {std::move(result)};

  // The game can start now, so nothing that goes wrong from here on is a failure.
  print_now(result);
  if (arguments.linger_seconds <= 0 || arguments.dry_run) return {};
  try {
    seed_installs(context, *swarm, std::array{to_path(arguments.folder)},
                  {.network = options.network,
                   .duration = to_duration(arguments.linger_seconds),
                   .channel_is_fresh = report.channel_checked},
                  {});
  } catch (const Error& error) {
    context.log(LogLevel::warning, "not lingering: {}", error.what());
  }
  return {};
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
  return {format_status(arguments, status(context, to_path(arguments.folder)))};
}

Outcome run_verify(Context& context, const Arguments& arguments) {
  const VerifyReport report = verify(context, to_path(arguments.folder));
  return {format_verify(arguments, report), report.is_whole() ? 0 : static_cast<int>(ErrorCode::damaged)};
}

Outcome run_unpin(Context& context, const Arguments& arguments) {
  return {format_unpin(arguments, unpin(context, to_path(arguments.folder)))};
}

Outcome run_game(Context& context, const Arguments& arguments) {
  const Lease held = lease(context, to_path(arguments.folder));
  for (const auto& [path, moved_to] : held.displaced)
    context.log(LogLevel::warning, "{} is now {}", path, moved_to);
  held.lock->share_with_children();
  const int code = run_program(arguments.game_command, to_path(arguments.folder));
  return {format_exit(arguments, code, ""), code};
}

Command with_folder(Command command, Arguments& to) {
  return command.required("DIR", to.folder, "The game's folder");
}

Command with_changes(Command command, Arguments& to) {
  with_folder(command, to)
      .flag("--dry-run", to.dry_run, "Tell the download and the disk space needed, and change nothing")
      .flag("--discard-changes", to.discard_changes,
            "Overwrite changed and foreign files instead of moving them aside")
      .repeated("--reuse", to.reuse, "A folder that may hold some of the data; may be repeated")
      .repeated("--mirror", to.mirrors, "Another URL or folder of the repository; may be repeated")
      .text("--node", to.node, "A LAN cache node's URL, 'auto' to look for one, or 'off'");
  declare_network_options(command, to.network);
  return command;
}

Command with_peers(Command command, Arguments& to) {
  declare_peer_options(command, to.peers);
  return command.number("--linger", to.linger_seconds, 0, 1e8,
                        "Seconds to go on sharing afterwards (default: 0)");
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
  with_peers(install, to);

  Command update =
      with_source(
          line.add("update", "Move to the channel's newest release",
                   "game/\ngame/ --dry-run\ngame/ --stage --limit 2MB/s\ngame/ --peers lan --linger 60",
                   run_change),
          to)
          .text("--channel", to.channel, "Follow this channel from now on")
          .flag("--stage", to.stage, "Only download; the next update commits it, even offline");
  with_peers(update, to);

  Command seed =
      line.add("seed", "Serve peers from installed games, until it is stopped",
               "game/ other-game/ --peers lan\ngame/ --peers internet --upload-limit 1MB/s", run_seed);
  seed.words("DIR", to.folders, "The games' folders")
      .number("--refresh", to.refresh_seconds, 0.1, 1e6,
              "Seconds between checks of the channel (default: 300)");
  declare_peer_options(seed, to.peers);
  declare_network_options(seed, to.network);

  with_folder(line.add("status", "Tell what is installed, with no network", "game/ --json", run_status), to);
  with_folder(line.add("verify", "Hash every file and report damage", "game/", run_verify), to);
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
  with_folder(line.add("run", "Start the game in DIR, and keep its release in place while it runs",
                       "game/ -- ./bin/game --fullscreen", run_game),
              to)
      .words("COMMAND", to.game_command, "The program and its arguments, after --");
}

}  // namespace shoal::cli

#include "clients/cli/commands.h"
#include "clients/cli/peer_arguments.h"
#include "clients/cli/printer.h"
#include "clients/cli/studio_printer.h"
#include "clients/cli/typed_file.h"
#include "engine/origin/origin.h"
#include "protocol/requirements.h"
#include "protocol/title_file.h"

namespace shoal::cli {
namespace {

std::string channel_or(const std::string& typed, std::string_view otherwise) {
  return typed.empty() ? std::string(otherwise) : to_channel_name(typed);
}

std::optional<std::string> typed_min_version(const std::string& typed) {
  if (typed.empty()) return std::nullopt;
  return typed == "none" ? "" : typed;
}

OfferRequest offer_request(const Arguments& arguments) {
  return {
      .repository = repository_address(arguments),
      .key = read_signing_key(arguments.signing),
      .version = arguments.version,
      .channel = channel_or(arguments.channel, kDefaultChannel),
      .effort = arguments.effort == "fast"  ? Effort::fast
                : arguments.effort == "max" ? Effort::max
                                            : Effort::normal,
      .make_patch = !arguments.no_patch,
      .rollout = {arguments.rollout.empty() ? std::nullopt : std::optional(parse_share(arguments.rollout)),
                  arguments.replaces},
      .min_version = typed_min_version(arguments.min_version),
      .after = arguments.seal.after};
}

// One that is ignored would publish what it excludes, so the name matches in any letter case.
Path find_config(FileSystem& fs, const Path& build) {
  for (const Path& folder : {fs.resolve(build), fs.resolve(".")}) {
    std::vector<std::string> names;
    catch_error(ErrorCode::disk, [&] { names = fs.list(folder); });
    std::ranges::sort(names, std::greater());
    for (const std::string& name : names) {
      if (fold_case(printable(name)) == kConfigName) return folder / name;
    }
  }
  return {};
}

BuildRequest build_request(Context& context, const Arguments& arguments) {
  BuildRequest build{.folder = to_path(arguments.folder),
                     .requirements = to_requirements(arguments.requirements)};
  build.config_file =
      arguments.config.empty() ? find_config(context.fs, build.folder) : to_path(arguments.config);
  if (!build.config_file.empty()) {
    build.config = read_typed_file(to_utf8(build.config_file), parse_publish_config);
    context.log(LogLevel::step, "config read path={}", to_utf8(build.config_file));
  }
  if (!arguments.title.empty()) build.config.title = arguments.title;
  for (const std::string& pair : arguments.meta) {
    const size_t equals = pair.find('=');
    if (equals == std::string::npos ||
        !build.meta.emplace(pair.substr(0, equals), pair.substr(equals + 1)).second) {
      fail(ErrorCode::usage, "--meta '{}' is not KEY=VALUE with a new KEY", pair);
    }
  }
  return build;
}

Outcome run_publish(Context& context, const Arguments& arguments) {
  return {format_publish(arguments,
                         publish(context, offer_request(arguments), build_request(context, arguments)))};
}

Outcome run_promote(Context& context, const Arguments& arguments) {
  return {format_publish(arguments,
                         promote(context, offer_request(arguments), channel_or(arguments.from_channel, "")))};
}

// The word "none" stands for an empty list.
std::optional<std::vector<std::string>> typed_list(std::vector<std::string> urls) {
  if (urls.empty()) return std::nullopt;
  std::erase(urls, "none");
  return urls;
}

Outcome run_channel(Context& context, const Arguments& arguments) {
  ChannelSettings settings{typed_list(arguments.mirrors), typed_list(arguments.peers.trackers)};
  if (!arguments.peer_switch.empty()) settings.peers_off = arguments.peer_switch == "off";
  settings.min_version = typed_min_version(arguments.min_version);
  const std::string name = channel_or(arguments.channel, kDefaultChannel);
  return {format_channel(arguments, name,
                         change_channel(context, repository_address(arguments), name,
                                        {.withdraws = arguments.version, .settings = settings},
                                        read_signing_key(arguments.signing)))};
}

Outcome run_releases(Context& context, const Arguments& arguments) {
  return {format_releases(arguments, list_channels(context, repository_address(arguments)))};
}

Outcome run_torrent(Context& context, const Arguments& arguments) {
  return {format_torrent(arguments, read_torrent_file(context, repository_address(arguments),
                                                      channel_or(arguments.channel, ""), arguments.version))};
}

Outcome run_diff(Context& context, const Arguments& arguments) {
  return {format_diff(arguments,
                      diff_versions(context, repository_address(arguments), channel_or(arguments.channel, ""),
                                    arguments.from_version, arguments.version))};
}

Outcome run_title(Context& context, const Arguments& arguments) {
  const KeySet keys = read_repository_keys(context, repository_address(arguments));
  return {format_title(arguments, format_title_file(keys, arguments.urls))};
}

Outcome run_serve(Context& context, const Arguments& arguments) {
  const std::unique_ptr<Swarm> swarm = open_swarm(context, arguments.peers);
  serve_repository(context, to_path(arguments.repository), arguments.listen, swarm.get(),
                   [&](const std::string& url) {
                     print_listening(url);
                     if (swarm) print_seeding(*swarm);
                   });
  return {swarm ? format_seeded(arguments, swarm->bytes_uploaded()) : format_exit(arguments, 0, "")};
}

Command& with_channel_change(Command& command, Arguments& to) {
  declare_key_options(command, to.signing);
  declare_secret_option(command, to.seal);
  declare_edit_options(command, to.bucket);
  return command.text("--channel", to.channel, "The channel to change (default: stable)")
      .text("--min-version", to.min_version,
            "Forbid the channel's releases before this one to start, or 'none'");
}

Command& with_offer(Command& command, Arguments& to) {
  return with_channel_change(command, to)
      .text("--rollout", to.rollout, "The percentage of devices that get it (default: 100); 0 halts it")
      .text("--replaces", to.replaces, "A faulty version, whose players get this one first")
      .choice("--effort", to.effort, {"fast", "default", "max"}, "Time to spend on making downloads small")
      .flag("--no-patch", to.no_patch, "Make no patch from the channel's last release");
}

}  // namespace

void declare_studio_commands(CommandLine& line, Arguments& to) {
  Command publish =
      line.add("publish", "Add a build to a repository as a signed release",
               "build/ repo/ --key studio.key --version 1.0\n"
               "build/ repo/ --key studio.key --version 1.1-rc1 --channel beta --meta notes='Fixes saving'",
               run_publish);
  with_repository(publish.required("DIR", to.folder, "The build"), to)
      .required("--version", to.version, "The release's name; it never changes");
  with_offer(publish, to)
      .text("--config", to.config, "Settings (default: shoal.toml in DIR, or else in this folder)")
      .repeated("--requires", to.requirements,
                "What the host must be, such as 'app>=1.4,<2'; may be repeated")
      .text(
          "--after", to.seal.after,
          "With --secret: a locked version that this one follows, and whose content its key opens, or 'none'")
      .text("--title", to.title, "The title of a new repository")
      .repeated("--meta", to.meta, "KEY=VALUE to sign with the release; may be repeated");

  Command promote = line.add("promote", "Offer a published version on a channel",
                             "repo/ 1.1 --key studio.key --from beta --channel stable\nrepo/ 1.1 --key "
                             "studio.key --rollout 10\nrepo/ 1.0 --key studio.key",
                             run_promote);
  with_repository(promote, to)
      .required("VERSION", to.version, "The version to offer; an older one rolls players back");
  with_offer(promote, to).text("--from", to.from_channel, "The channel to take it from (default: any)");

  Command withdraw = line.add("withdraw", "Move a version's players off it, and nobody else",
                              "repo/ 1.1 --key studio.key", run_channel);
  with_channel_change(with_repository(withdraw, to).required("VERSION", to.version, "The faulty version"),
                      to);

  Command releases =
      line.add("releases", "List the channels, their shares and their history", "repo/", run_releases);
  with_repository(releases, to);

  Command channel =
      line.add("channel", "Change a channel's mirrors, trackers, minimum version or switch for peers",
               "repo/ --key studio.key --tracker udp://tracker.example.com:6969\n"
               "repo/ --key studio.key --peers off",
               run_channel);
  with_channel_change(with_repository(channel, to), to)
      .choice("--peers", to.peer_switch, {"on", "off"}, "Whether players may use peers")
      .repeated("--tracker", to.peers.trackers, "Replaces the trackers; may be repeated, or be 'none'")
      .repeated("--mirror", to.mirrors, "Replaces the mirrors; may be repeated, or be 'none'");

  Command diff =
      line.add("diff", "Tell what an update downloads, and which files cost most", "repo/ 1.0 1.1", run_diff);
  with_repository(diff, to)
      .required("FROM", to.from_version, "The version that players have")
      .required("TO", to.version, "The version that they get")
      .text("--channel", to.channel, "The channel to look in (default: any)");

  declare_secret_option(diff, to.seal);

  Command title = line.add("title", "Print a repository's title file, for --trust",
                           "repo/ --url https://cdn.example.com/game > game.title", run_title);
  with_repository(title, to).repeated("--url", to.urls, "A public URL of the repository; may be repeated");

  Command torrent = line.add("torrent", "Print a release's .torrent file, for stock clients to mirror it",
                             "repo/ 1.0 > game-1.0.torrent", run_torrent);
  with_repository(torrent, to)
      .required("VERSION", to.version, "The release")
      .text("--channel", to.channel, "The channel to look in (default: any)");

  Command serve = line.add(
      "serve", "Serve a repository over HTTP, and to peers",
      "repo/ --listen 127.0.0.1:8080\nrepo/ --listen 127.0.0.1:8080 --peers internet --peer-listen :6881",
      run_serve);
  serve.required("REPO", to.repository, "The repository folder")
      .required("--listen", to.listen, "host:port; port 0 takes a free one");
  declare_peer_options(serve, to.peers);
}

}  // namespace shoal::cli

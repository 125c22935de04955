#include "clients/cli/arguments.h"

#include <CLI/CLI.hpp>

#include "protocol/error.h"
#include "protocol/text.h"

namespace shoal::cli {
namespace {

constexpr const char* kOverview = R"(Examples:
  shoal keygen studio.key
  shoal publish build/ repo/ --key studio.key --version 1.0
  shoal serve repo/ --listen 127.0.0.1:8080
  shoal install http://127.0.0.1:8080 game/ --trust studio.key.pub
  shoal update game/
  shoal rollback game/

Exit codes: 0 done, 1 a bug, 2 usage, 3 not trusted, 4 no source has the data, 5 disk,
6 damage found, 7 busy, 8 no such release, 130 cancelled.
`shoal COMMAND --help` tells more.)";

class Parser {
 public:
  explicit Parser(Arguments& arguments) : to_(arguments) {
    app_.footer(kOverview);
    app_.set_version_flag("--version", "shoal " SHOAL_VERSION);
    app_.require_subcommand(0, 1);
    add_common(app_);
    add_studio_commands();
    add_player_commands();
  }

  std::optional<std::string> parse(int count, const char* const* words) {
    try {
      app_.parse(count, words);
    } catch (const CLI::CallForVersion& version) {
      return std::string(version.what()) + "\n";
    } catch (const CLI::CallForHelp&) {
      return app_.help();
    } catch (const CLI::ParseError& error) {
      const auto commands = app_.get_subcommands();
      if (commands.empty()) fail_without_command(app_.remaining());
      fail(ErrorCode::usage, "{}; see `shoal {} --help`", error.what(), commands.front()->get_name());
    }
    if (app_.get_subcommands().empty()) fail_without_command({});
    to_.command = app_.get_subcommands().front()->get_name();
    return std::nullopt;
  }

 private:
  [[noreturn]] void fail_without_command(const std::vector<std::string>& words) const {
    if (words.empty()) fail(ErrorCode::usage, "name a command; see `shoal --help`");
    const std::string_view closest = closest_word(words.front(), names_);
    fail(ErrorCode::usage, "'{}' is not a command; {}", words.front(),
         closest.empty() ? "see `shoal --help`" : fmt::format("did you mean '{}'?", closest));
  }

  void add_common(CLI::App& app) {
    app.add_flag("--json", to_.json, "End standard output with one line of JSON");
    app.add_flag("-v,--verbose", to_.verbose, "Log each step to standard error");
    app.add_option("--threads", to_.threads, "Threads to use (default: one a core, up to 12)")
        ->check(CLI::Range(1, 256));
  }

  CLI::App& add(const char* name, const char* summary, std::string_view examples) {
    names_.emplace_back(name);
    CLI::App& command = *app_.add_subcommand(name, summary);
    std::string footer = "Examples:";
    for (const std::string_view example : split(examples, '\n'))
      footer += fmt::format("\n  shoal {} {}", name, example);
    command.footer(footer);
    add_common(command);
    return command;
  }

  // An empty value is nearly always a shell variable that was not set.
  static CLI::Option* text(CLI::App& command, const char* name, std::string& value, const char* help) {
    return command.add_option(name, value, help)->check([](const std::string& typed) {
      return typed.empty() ? "it is empty" : "";
    });
  }

  static void repeated(CLI::App& command, const char* name, std::vector<std::string>& values,
                       const char* help) {
    command.add_option(name, values, help)->allow_extra_args(false)->type_name("TEXT");
  }

  void add_repository(CLI::App& command) {
    text(command, "REPO", to_.repository, "The repository folder")->required();
  }

  void add_signing(CLI::App& command) {
    text(command, "--key", to_.key, "The private key, as a PEM file")->required();
    text(command, "--channel", to_.channel, "The channel that gets the release (default: stable)");
    command.add_option("--effort", to_.effort, "Time to spend on making downloads small")
        ->transform(CLI::IsMember({"fast", "default", "max"}, CLI::ignore_case));
    command.add_flag("--no-patch", to_.no_patch, "Make no patch from the channel's last release");
  }

  void add_studio_commands() {
    text(add("keygen", "Make a signing key, KEY, and its public half, KEY.pub", "studio.key"), "KEY", to_.key,
         "The file to write; never overwritten")
        ->required();

    CLI::App& publish =
        add("publish", "Add a build to a repository as a signed release",
            "build/ repo/ --key studio.key --version 1.0\n"
            "build/ repo/ --key studio.key --version 1.1-rc1 --channel beta --meta notes='Fixes saving'");
    text(publish, "DIR", to_.folder, "The build")->required();
    add_repository(publish);
    text(publish, "--version", to_.version, "The release's name; it never changes")->required();
    add_signing(publish);
    text(publish, "--config", to_.config, "Settings (default: shoal.toml in DIR, or else in this folder)");
    text(publish, "--title", to_.title, "The title of a new repository");
    repeated(publish, "--meta", to_.meta, "KEY=VALUE to sign with the release; may be repeated");

    CLI::App& promote =
        add("promote", "Offer a published version on a channel",
            "repo/ 1.1 --key studio.key --from beta --channel stable\nrepo/ 1.0 --key studio.key");
    add_repository(promote);
    text(promote, "VERSION", to_.version, "The version to offer; an older one rolls players back")
        ->required();
    add_signing(promote);
    text(promote, "--from", to_.from_channel, "The channel to take it from (default: any)");

    CLI::App& diff = add("diff", "Tell what an update downloads, and which files cost most", "repo/ 1.0 1.1");
    add_repository(diff);
    text(diff, "FROM", to_.from_version, "The version that players have")->required();
    text(diff, "TO", to_.version, "The version that they get")->required();
    text(diff, "--channel", to_.channel, "The channel to look in (default: any)");

    CLI::App& title = add("title", "Print a repository's title file, for --trust",
                          "repo/ --url https://cdn.example.com/game > game.title");
    add_repository(title);
    repeated(title, "--url", to_.urls, "A public URL of the repository; may be repeated");

    CLI::App& serve = add("serve", "Serve a repository over HTTP", "repo/ --listen 127.0.0.1:8080");
    add_repository(serve);
    text(serve, "--listen", to_.listen, "host:port; port 0 takes a free one")->required();
  }

  CLI::App& with_folder(CLI::App& command) {
    text(command, "DIR", to_.folder, "The game's folder")->required();
    return command;
  }

  CLI::App& with_changes(CLI::App& command) {
    with_folder(command);
    command.add_flag("--dry-run", to_.dry_run,
                     "Tell the download and the disk space needed, and change nothing");
    command.add_flag("--discard-changes", to_.discard_changes,
                     "Overwrite changed and foreign files instead of moving them aside");
    repeated(command, "--reuse", to_.reuse, "A folder that may hold some of the data; may be repeated");
    repeated(command, "--mirror", to_.mirrors, "Another URL or folder of the repository; may be repeated");
    repeated(command, "--header", to_.headers, "'Name: value' to send to the source; may be repeated");
    text(command, "--auth-command", to_.auth_command,
         "Prints headers or ?query for $SHOAL_URL; run again when they expire");
    text(command, "--ca-file", to_.ca_file, "Certificates to trust in place of the system's");
    text(command, "--limit", to_.limit, "Bytes a second to download at most, such as 5MB/s");
    command
        .add_option("--stall-timeout", to_.stall_seconds,
                    "Seconds of silence before a request is retried (default: 15)")
        ->check(CLI::Range(0.01, 3600.0));
    return command;
  }

  CLI::App& with_source(CLI::App& command) {
    text(with_changes(command), "--source", to_.source, "A new URL or folder to fetch from, from now on");
    return command;
  }

  void add_player_commands() {
    CLI::App& install = add("install", "Install a game, reusing any of its files that are in DIR",
                            "https://cdn.example.com/game game/ --trust studio.key.pub\n"
                            "/media/usb/repo game/ --trust game.title --channel beta --version 1.1");
    text(install, "SOURCE", to_.source, "The repository: an http(s) URL or a folder")->required();
    with_changes(install);
    text(install, "--trust", to_.trust, "The studio's public key or title file")->required();
    text(install, "--channel", to_.channel, "The channel to follow (default: stable)");
    text(install, "--version", to_.version, "Install this version and pin it");

    CLI::App& update = with_source(add("update", "Move to the channel's newest release",
                                       "game/\ngame/ --dry-run\ngame/ --stage --limit 2MB/s"));
    text(update, "--channel", to_.channel, "Follow this channel from now on");
    update.add_flag("--stage", to_.stage, "Only download; the next update commits it, even offline");

    with_folder(add("status", "Tell what is installed, with no network", "game/ --json"));
    with_folder(add("verify", "Hash every file and report damage", "game/"));
    with_source(add("repair", "Hash every file and restore what differs", "game/"));
    with_source(add("rollback", "Go back to the previous release, with no network, and pin it", "game/"));
    text(with_source(add("pin", "Move to a version and stay there", "game/ 1.0")), "VERSION", to_.version,
         "The version to hold")
        ->required();
    with_folder(add("unpin", "Let updates follow the channel again", "game/"));
    with_folder(add("uninstall", "Remove the game, but not saves, mods or changed files", "game/"))
        .add_flag("--discard-changes", to_.discard_changes, "Remove changed files too");
    with_folder(add("run", "Start the game in DIR, and keep its release in place while it runs",
                    "game/ -- ./bin/game --fullscreen"))
        .add_option("COMMAND", to_.game_command, "The program and its arguments, after --")
        ->required();
  }

  Arguments& to_;
  CLI::App app_{"Shoal makes a folder equal to a signed release, for the fewest bytes.", "shoal"};
  std::vector<std::string_view> names_;
};

}  // namespace

std::optional<std::string> parse_arguments(int count, const char* const* words, Arguments& arguments) {
  // CLI11 would read a game's argument like [a,b] as a list, so it sees only the first word after "--".
  const char* const* end = words + count;
  const char* const* dashes = std::find(words, end, std::string_view("--"));
  const bool starts_game = end - dashes > 1 && std::find(words, dashes, std::string_view("run")) != dashes;
  // Known before parsing, so that a usage error is reported in JSON too.
  arguments.json = std::find(words, dashes, std::string_view("--json")) != dashes;
  auto text = Parser(arguments).parse(starts_game ? static_cast<int>(dashes - words) + 2 : count, words);
  if (starts_game && arguments.command == "run")
    arguments.game_command.insert(arguments.game_command.end(), dashes + 2, end);
  return text;
}

}  // namespace shoal::cli

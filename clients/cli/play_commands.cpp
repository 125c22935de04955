// The commands that stand in for a game's own calls.
#include <future>

#include "clients/cli/commands.h"
#include "clients/cli/json.h"
#include "clients/cli/network_arguments.h"
#include "clients/cli/player_arguments.h"
#include "clients/cli/printer.h"
#include "clients/cli/process.h"
#include "clients/cli/typed_file.h"
#include "engine/health/reporter.h"

namespace shoal::cli {
namespace {

PlayOptions play_options(const Arguments& arguments) {
  PlayOptions options{sync_options(arguments), arguments.hash_all, arguments.command == "run"};
  if (!arguments.trust.empty()) options.sync.trust = read_typed_file(arguments.trust, parse_title_file);
  return options;
}

// Whoever ends a game with Ctrl-C or SIGTERM says nothing about its release.
bool was_stopped(int exit_code) {
  return exit_code == 130 || exit_code == 143;
}

// A lease, and the reports of what happens under it.
struct Game {
  Game(Context& lent, const Arguments& arguments)
      : context(lent),
        health(context, to_path(arguments.folder), health_options(arguments.health),
               network_options(arguments.network)),
        play(context, to_path(arguments.folder), play_options(arguments)) {
    health.reloaded(play.opening());
    for (const auto& [path, moved_to] : play.displaced())
      context.log(LogLevel::warning, "{} is now {}", path, moved_to);
  }

  Resolved resolve(const std::string& path) {
    try {
      return play.resolve(context, path);
    } catch (const Error& error) {
      health.fetch_failed(error);
      throw;
    }
  }

  void confirm() {
    play.confirm();
    health.loaded(play.version());
  }

  Reload report_failure(const std::string& path) {
    health.load_failed(play.version(), path);
    Reload reload = play.report_failure(context, path);
    health.reloaded(reload);
    return reload;
  }

  Context& context;
  HealthReporter health;
  Play play;
};

// Nothing that goes wrong here may hide the game's exit code.
void tell_breaker(const Context& context, const std::function<void()>& tell) {
  try {
    tell();
  } catch (const Error& error) {
    context.log(LogLevel::warning, "cannot note how the game ran: {}", error.what());
  }
}

int watch_game(Game& game, const Arguments& arguments) {
  auto running = std::async(std::launch::async,
                            [&] { return run_program(arguments.game_command, to_path(arguments.folder)); });
  const bool lasts = running.wait_for(std::chrono::duration<double>(arguments.confirm_seconds)) ==
                     std::future_status::timeout;
  if (lasts) tell_breaker(game.context, [&] { game.confirm(); });
  const int code = running.get();
  if (!lasts && code == 0) tell_breaker(game.context, [&] { game.confirm(); });
  if (!lasts && code != 0 && !was_stopped(code)) tell_breaker(game.context, [&] { game.report_failure(""); });
  return code;
}

Outcome run_game(Context& context, const Arguments& arguments) {
  Game game(context, arguments);
  if (const VerifyReport critical = game.play.check_critical(context); critical.files > 0)
    game.health.verified(critical);
  context.progress.begin(Phase::idle, 0);
  game.play.share_with_children();

  int code = 0;
  if (const auto unstarted = catch_error(ErrorCode::usage, [&] { code = watch_game(game, arguments); })) {
    // A mistyped command is no fault of the release, but a program that it broke or lost is.
    const std::string program = to_utf8(to_path(arguments.game_command.front()).lexically_normal());
    if (game.play.has_had(program)) game.report_failure(program);
    throw Error(*unstarted);
  }
  return {format_exit(arguments, code, ""), code};
}

Outcome run_resolve(Context& context, const Arguments& arguments) {
  Game game(context, arguments);
  Json files = Json::array();
  std::string text;
  for (const std::string& path : arguments.paths) {
    const auto [file, extent] = game.resolve(path);
    files.push_back(
        {{"path", path}, {"file", to_utf8(file)}, {"offset", extent.offset}, {"size", extent.size}});
    text += printable(to_utf8(file)) +
            (extent.offset == 0 ? "" : fmt::format("\t{}\t{}", extent.offset, extent.size)) + "\n";
  }
  return {arguments.json ? json_line({{"version", game.play.version()}, {"files", files}}) : text};
}

Outcome run_verdict(Context& context, const Arguments& arguments) {
  Game game(context, arguments);
  Reload reload = game.play.opening();
  if (arguments.command == "confirm") {
    game.confirm();
  } else if (!reload.fell_back) {
    reload = game.report_failure(arguments.path);
  }
  if (arguments.json) {
    return {json_line({{"version", reload.version},
                       {"from_version", reload.from_version},
                       {"fell_back", reload.fell_back},
                       {"changed_paths", reload.changed_paths}})};
  }
  if (arguments.command == "confirm") return {fmt::format("Version {} is confirmed.\n", reload.version)};
  if (reload.fell_back)
    return {fmt::format("Went back from {} to {}.\n", reload.from_version, reload.version)};
  return {fmt::format("Noted for version {}; repaired {}.\n", reload.version,
                      count_of(reload.changed_paths.size(), "file"))};
}

Command with_play(Command command, Arguments& to) {
  with_folder(command, to)
      .text("--trust", to.trust, "A public key or title file that must cover the installed release")
      .text("--max-download", to.max_download,
            "Fail with exit code 9 rather than download more, such as 50MB");
  declare_host_options(command, to);
  declare_health_options(command, to.health);
  declare_network_options(command, to.network);
  return command;
}

}  // namespace

void declare_play_commands(CommandLine& line, Arguments& to) {
  with_play(line.add("run", "Start the game in DIR, hold its release, and go back if it keeps failing",
                     "game/ -- ./bin/game --fullscreen", run_game),
            to)
      .number("--confirm-after", to.confirm_seconds, 0, 1e6,
              "Seconds of running that confirm the release (default: 60)")
      .words("COMMAND", to.game_command, "The program and its arguments, after --");
  with_play(line.add("resolve", "Print where a checked copy of a file is, fetching it first if needed",
                     "game/ levels/harbour.bundle", run_resolve),
            to)
      .flag("--hash", to.hash_all, "Hash the file even if it is not critical")
      .words("PATH", to.paths, "Paths within the release");
  with_play(line.add("confirm", "Mark the installed release as one that works", "game/", run_verdict), to);
  with_play(line.add("fail", "Report that the installed release failed; the third time goes back",
                     "game/\ngame/ levels/harbour.bundle", run_verdict),
            to)
      .text("PATH", to.path, "The file concerned, which is repaired (default: all files)");
}

}  // namespace shoal::cli

#include "clients/cli/commands.h"

#include <fstream>
#include <iostream>

#include "clients/cli/printer.h"
#include "clients/cli/process.h"
#include "engine/origin/origin.h"
#include "engine/publish/keygen.h"
#include "protocol/limits.h"

namespace shoal::cli {
namespace {

// Not through the seam, so that it may be a pipe, as in --key <(vault read ...).
template <typename Parse>
auto read_typed_file(const std::string& path, Parse parse) {
  std::ifstream file(to_path(path), std::ios::binary);
  std::string text(limits::kTypedFileSize + 1, '\0');
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!file.is_open() || file.bad())
    fail(ErrorCode::usage, "cannot read the file {}; check its path and permissions", path);
  if (!file.eof())
    fail(ErrorCode::usage, "{} is larger than {} bytes; check that it is the right file", path,
         limits::kTypedFileSize);
  text.resize(static_cast<size_t>(file.gcount()));
  try {
    return parse(text);
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", path, error.what());
  }
}

std::string channel_or(const std::string& typed, std::string_view otherwise) {
  return typed.empty() ? std::string(otherwise) : to_channel_name(typed);
}

OfferRequest offer_request(const Arguments& arguments) {
  return {.repository = to_path(arguments.repository),
          .key = read_typed_file(arguments.key, PrivateKey::from_pem),
          .version = arguments.version,
          .channel = channel_or(arguments.channel, kDefaultChannel),
          .effort = arguments.effort == "fast"  ? Effort::fast
                    : arguments.effort == "max" ? Effort::max
                                                : Effort::normal,
          .make_patch = !arguments.no_patch};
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
  BuildRequest build{.folder = to_path(arguments.folder)};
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

Credentials ask_for_credentials(const std::string& command, const std::string& url) {
  const std::string output = read_command_output(command, "SHOAL_URL", url);
  Credentials credentials;
  for (std::string_view line : split(output, '\n')) {
    line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
    if (line.starts_with('?')) {
      credentials.query = line.substr(1);
    } else if (!line.empty()) {
      credentials.headers.emplace_back(line);
    }
  }
  return credentials;
}

SyncOptions sync_options(const Arguments& arguments) {
  SyncOptions options{.source = arguments.source,
                      .channel = arguments.channel,
                      .mirrors = arguments.mirrors,
                      .network = {.headers = arguments.headers, .ca_file = arguments.ca_file},
                      .discard_changes = arguments.discard_changes,
                      .stage_only = arguments.stage,
                      .dry_run = arguments.dry_run};
  for (const std::string& folder : arguments.reuse) options.reuse.push_back(to_path(folder));
  if (!arguments.limit.empty()) options.network.bytes_per_second = parse_size(arguments.limit);
  if (arguments.stall_seconds > 0)
    options.network.stall_timeout =
        std::chrono::milliseconds(static_cast<int64_t>(arguments.stall_seconds * 1000));
  if (!arguments.auth_command.empty()) {
    options.network.authorize = [command = arguments.auth_command](const std::string& url) {
      return ask_for_credentials(command, url);
    };
  }
  return options;
}

SyncReport change_install(Context& context, const Arguments& arguments) {
  const Path folder = to_path(arguments.folder);
  const SyncOptions options = sync_options(arguments);
  const std::string& command = arguments.command;
  if (command == "install")
    return install(context, folder, read_typed_file(arguments.trust, parse_title_file), arguments.version,
                   options);
  if (command == "update") return update(context, folder, options);
  if (command == "repair") return repair(context, folder, options);
  if (command == "rollback") return rollback(context, folder, options);
  if (command == "pin") return pin(context, folder, arguments.version, options);
  if (command == "uninstall") return uninstall(context, folder, options);
  fail(ErrorCode::bug, "nothing handles the command {}", command);
}

Outcome run_game(Context& context, const Arguments& arguments) {
  const Lease held = lease(context, to_path(arguments.folder));
  for (const auto& [path, moved_to] : held.displaced)
    context.log(LogLevel::warning, "{} is now {}", path, moved_to);
  held.lock->share_with_children();
  const int code = run_program(arguments.game_command, to_path(arguments.folder));
  return {format_exit(arguments, code, ""), code};
}

}  // namespace

Outcome run_command(Context& context, const Arguments& arguments) {
  const std::string& command = arguments.command;
  const Path folder = to_path(arguments.folder);
  const Path repository = to_path(arguments.repository);
  if (command == "keygen") {
    write_new_key(context.fs, to_path(arguments.key), to_path(arguments.key + ".pub"));
    return {format_keygen(arguments, arguments.key + ".pub")};
  }
  if (command == "publish")
    return {format_publish(arguments,
                           publish(context, offer_request(arguments), build_request(context, arguments)))};
  if (command == "promote")
    return {format_publish(
        arguments, promote(context, offer_request(arguments), channel_or(arguments.from_channel, "")))};
  if (command == "diff") {
    return {format_diff(arguments, diff_versions(context, repository, channel_or(arguments.channel, ""),
                                                 arguments.from_version, arguments.version))};
  }
  if (command == "title")
    return {format_title(arguments,
                         format_title_file(read_repository_keys(context, repository), arguments.urls))};
  if (command == "serve") {
    serve_repository(context, repository, arguments.listen, [](const std::string& url) {
      std::cout << "listening on " << url << '\n' << std::flush;
    });
    return {format_exit(arguments, 0, "")};
  }
  if (command == "status") return {format_status(arguments, status(context, folder))};
  if (command == "unpin") return {format_unpin(arguments, unpin(context, folder))};
  if (command == "run") return run_game(context, arguments);
  if (command == "verify") {
    const VerifyReport report = verify(context, folder);
    return {format_verify(arguments, report), report.is_whole() ? 0 : static_cast<int>(ErrorCode::damaged)};
  }
  return {format_sync(arguments, change_install(context, arguments))};
}

}  // namespace shoal::cli

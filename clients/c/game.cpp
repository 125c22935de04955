// The calls on a game.
#include "clients/c/handles.h"
#include "clients/c/host.h"
#include "protocol/limits.h"
#include "protocol/seal_text.h"

using namespace shoal;
using namespace shoal::c;
using library::ChangeKind;
using library::Game;

namespace {

std::vector<std::string> to_words(const char* list, std::string_view name) {
  const std::string text = to_text(list, name);
  return trimmed(text).empty() ? std::vector<std::string>() : to_group_words(std::array{text});
}

HostVersions to_host(const char* list) {
  const std::string text = to_text(list, "host");
  std::vector<std::string> pairs;
  for (const std::string_view pair : split(text, ',')) {
    if (!trimmed(pair).empty()) pairs.emplace_back(trimmed(pair));
  }
  return to_host_versions(pairs);
}

std::vector<BaseFile> to_base_files(const shoal_game_options& given) {
  if (given.base_file_count == 0) return {};
  if (given.base_file_count > limits::kEntries)
    fail(ErrorCode::usage, "`base_file_count` is over {}, the most that a release has", limits::kEntries);
  std::vector<BaseFile> files;
  for (const shoal_base_file& each :
       std::span(&required(given.base_files, "base_files"), given.base_file_count)) {
    if (each.length > SHOAL_UNLIMITED - each.offset)
      fail(ErrorCode::usage, "a base file ends past the largest offset");
    files.push_back({to_required_text(each.path, "base_files->path"),
                     to_path(to_required_text(each.file, "base_files->file")),
                     {each.offset, each.length}});
  }
  return files;
}

TitleFile to_trust(const char* given) {
  const std::string text = to_required_text(given, "trust");
  try {
    return parse_title_file(text);
  } catch (const Error& error) {
    fail(error.code(), "`trust` must be the text of a title file or a public key, not its name: {}",
         error.what());
  }
}

Preference to_preference(int32_t prefer) {
  if (prefer < SHOAL_PREFER_AUTOMATIC || prefer > SHOAL_PREFER_TIME)
    fail(ErrorCode::usage, "`prefer` is {}; give one of SHOAL_PREFER_*", prefer);
  return prefer == SHOAL_PREFER_BYTES  ? Preference::bytes
         : prefer == SHOAL_PREFER_TIME ? Preference::time
                                       : Preference::automatic;
}

SyncOptions to_sync_options(const shoal_game_options& given) {
  SyncOptions options{.source = to_text(given.source, "source"),
                      .channel = to_text(given.channel, "channel"),
                      .mirrors = to_texts(given.mirrors, "mirrors"),
                      .device_id = to_text(given.device_id, "device_id"),
                      .host = to_host(given.host),
                      .groups = to_words(given.groups, "groups"),
                      .bases = to_texts(given.bases, "bases"),
                      .base_files = to_base_files(given),
                      .network = {.headers = to_texts(given.headers, "headers"),
                                  .sign = host_signer(given.sign, given.sign_user)}};
  for (const std::string& folder : to_texts(given.reuse, "reuse")) options.reuse.push_back(to_path(folder));
  options.preference = to_preference(given.prefer);
  options.retain_limit = given.retain_limit != 0 ? given.retain_limit : UINT64_MAX;
  return options;
}

library::JobOptions to_job_options(const shoal_job_options* options) {
  const shoal_job_options given = read_sized(options, "options");
  return {given.stage_only != 0, given.dry_run != 0, given.required_only != 0, given.discard_changes != 0,
          given.first != 0};
}

shoal_code start_change(ChangeKind kind, shoal_game* game, const shoal_job_options* options, shoal_job** job,
                        shoal_error* error) {
  return start_job(game, job, error, [&](Game& its) { return its.change({kind, to_job_options(options)}); });
}

}  // namespace

shoal_game::shoal_game(shoal_engine& owner, const shoal_game_options& options)
    : engine(owner),
      game(owner.library, to_path(to_required_text(options.folder, "folder")), to_trust(options.trust),
           to_sync_options(options)) {}

shoal_code shoal_game_open(shoal_engine* engine, const shoal_game_options* options, shoal_game** game,
                           shoal_error* error) {
  return guarded(error, [&] {
    required(game, "game") = nullptr;
    *game = required(engine, "engine").games.make(*engine, read_sized(options, "options"));
  });
}

void shoal_game_close(shoal_game* game) {
  with(game, [&] { game->engine.games.free(game); });
}

uint64_t shoal_game_id(const shoal_game* game) {
  return game == nullptr ? 0 : game->game.id();
}

shoal_code shoal_add_release_key(shoal_game* game, const char* key, shoal_error* error) {
  return guarded(
      error, [&] { required(game, "game").game.add_key(parse_release_key(to_required_text(key, "key"))); });
}

shoal_code shoal_update(shoal_game* game, const shoal_job_options* options, shoal_job** job,
                        shoal_error* error) {
  return start_change(ChangeKind::update, game, options, job, error);
}

shoal_code shoal_check(shoal_game* game, shoal_job** job, shoal_error* error) {
  return start_job(game, job, error, [](Game& its) { return its.read_status(true); });
}

shoal_code shoal_read_status(shoal_game* game, shoal_job** job, shoal_error* error) {
  return start_job(game, job, error, [](Game& its) { return its.read_status(false); });
}

shoal_code shoal_verify(shoal_game* game, const shoal_job_options* options, shoal_job** job,
                        shoal_error* error) {
  return start_job(game, job, error, [&](Game& its) { return its.verify(to_job_options(options)); });
}

shoal_code shoal_repair(shoal_game* game, const shoal_job_options* options, shoal_job** job,
                        shoal_error* error) {
  return start_change(ChangeKind::repair, game, options, job, error);
}

shoal_code shoal_rollback(shoal_game* game, const shoal_job_options* options, shoal_job** job,
                          shoal_error* error) {
  return start_change(ChangeKind::rollback, game, options, job, error);
}

shoal_code shoal_pin(shoal_game* game, const char* version, const shoal_job_options* options, shoal_job** job,
                     shoal_error* error) {
  return start_job(game, job, error, [&](Game& its) {
    return its.change({ChangeKind::pin, to_job_options(options), to_required_text(version, "version")});
  });
}

shoal_code shoal_change_groups(shoal_game* game, const char* add, const char* drop,
                               const shoal_job_options* options, shoal_job** job, shoal_error* error) {
  return start_job(game, job, error, [&](Game& its) {
    return its.change(
        {ChangeKind::groups, to_job_options(options), "", to_words(add, "add"), to_words(drop, "drop")});
  });
}

shoal_code shoal_uninstall(shoal_game* game, const shoal_job_options* options, shoal_job** job,
                           shoal_error* error) {
  return start_change(ChangeKind::uninstall, game, options, job, error);
}

shoal_code shoal_unpin(shoal_game* game, const shoal_job_options* options, shoal_job** job,
                       shoal_error* error) {
  return start_job(game, job, error, [&](Game& its) { return its.unpin(to_job_options(options)); });
}

shoal_code shoal_seed(shoal_game* game, uint32_t seconds, shoal_error* error) {
  return guarded(error, [&] {
    required(game, "game")
        .game.seed(seconds == SHOAL_FOREVER ? std::nullopt : std::optional(std::chrono::seconds(seconds)));
  });
}

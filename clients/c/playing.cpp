// The calls of a game that is being played.
#include "clients/c/handles.h"

using namespace shoal;
using namespace shoal::c;
using library::Game;

shoal_code shoal_play(shoal_game* game, const shoal_play_options* options, shoal_job** job,
                      shoal_error* error) {
  return start_job(game, job, error, [&](Game& its) {
    const shoal_play_options given = read_sized(options, "options");
    return its.play({given.hash_everything != 0, given.check_critical != 0, given.share_with_children != 0,
                     given.not_a_start == 0});
  });
}

shoal_code shoal_resolve(shoal_game* game, const char* path, shoal_file* file, shoal_job** job,
                         shoal_error* error) {
  if (job != nullptr) *job = nullptr;
  return guarded(error, [&]() -> shoal_code {
    Game& its = required(game, "game").game;
    required(file, "file").path[0] = '\0';
    if (const std::optional<Resolved> ready = its.resolve_ready(&required(path, "path"))) {
      write_file(*ready, *file);
      return SHOAL_OK;
    }
    if (job != nullptr) {
      const shoal_code code = start_job(game, job, error, [&](Game&) { return its.resolve(path, true); });
      return code == SHOAL_OK ? tell(error, SHOAL_PENDING) : code;
    }
    const library::JobPtr own = its.resolve(path, false);
    game->engine.library.scheduler.wait(*own, std::nullopt);
    if (own->failure) return tell(error, *own->failure);
    write_file(std::get<Resolved>(own->result), *file);
    return SHOAL_OK;
  });
}

shoal_code shoal_confirm(shoal_game* game, shoal_error* error) {
  return guarded(error, [&] { required(game, "game").game.confirm(); });
}

shoal_code shoal_report_failure(shoal_game* game, const char* path, shoal_job** job, shoal_error* error) {
  return start_job(game, job, error, [&](Game& its) { return its.report_failure(to_text(path, "path")); });
}

shoal_code shoal_commit_staged(shoal_game* game, shoal_job** job, shoal_error* error) {
  return start_job(game, job, error, [](Game& its) { return its.commit_staged(); });
}

void shoal_stop_playing(shoal_game* game) {
  with(game, [&] { game->game.stop_playing(); });
}

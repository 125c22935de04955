/* A program from outside the project: host SOURCE FOLDER TRUST installs a game. */
#include <shoal.h>
#include <stdio.h>

int main(int count, char** words) {
  shoal_game_options options = {sizeof options};
  shoal_engine* engine = NULL;
  shoal_game* game = NULL;
  shoal_job* job = NULL;
  shoal_error error;
  if (count != 4) return SHOAL_ERROR_USAGE;
  options.source = words[1];
  options.folder = words[2];
  options.trust = words[3];
  if (shoal_engine_create(NULL, &engine, &error) || shoal_game_open(engine, &options, &game, &error) ||
      shoal_update(game, NULL, &job, &error) || shoal_job_wait(job, SHOAL_FOREVER, &error))
    fprintf(stderr, "%s\n", error.message);
  shoal_engine_destroy(engine);
  return error.code;
}

// What a running game does through the header.
#include "tests/c/embedding.h"

namespace shoal::testing {
namespace {

using Paths = std::vector<std::string>;

TEST_CASE_METHOD(Embedding, "C: good, bad, bad and offline ends on the good release, with an event") {
  update();
  run(shoal_play, game, nullptr);
  REQUIRE(shoal_confirm(game, &error) == SHOAL_OK);
  shoal_stop_playing(game);
  const std::string good = build["code"].content;
  for (const char* version : {"2", "3"}) {
    build["code"] = file(noise(kFileSize, 50 + static_cast<uint64_t>(*version)));
    studio.publish(version, build);
    update();
  }

  is_online = false;
  const size_t requests = server.count();
  CHECK(text(shoal_job_reload(run(shoal_play, game, nullptr))->version) == "3");
  for (int failures = 0; failures < 3; ++failures) {
    CHECK(events(SHOAL_EVENT_FELL_BACK).empty());
    run(shoal_report_failure, game, "code");
  }
  const Event event = events(SHOAL_EVENT_FELL_BACK).at(0);
  CHECK(event.game_id == shoal_game_id(game));
  CHECK(event.from_version == "3");
  CHECK(event.message == "1");
  CHECK(event.changed_paths == Paths{"code"});
  CHECK(resolved("code") == good);
  CHECK(text(status().quarantined[0]) == "3");
  CHECK(server.count() == requests);

  shoal_stop_playing(game);
  is_online = true;
  CHECK(text(update().version) == "1");
  studio.publish("4", overlaid(build, {{"code", file("fixed")}}));
  CHECK(text(update().version) == "4");
}

TEST_CASE_METHOD(Embedding, "C: a failure counts though the game quits before its job has run") {
  update();
  run(shoal_play, game, nullptr);
  REQUIRE(shoal_confirm(game, &error) == SHOAL_OK);
  shoal_stop_playing(game);
  studio.publish("2", overlaid(build, {{"code", file("bad")}}));
  update();
  for (int starts = 0; starts < 3; ++starts) {
    CHECK(text(shoal_job_reload(run(shoal_play, game, nullptr))->version) == "2");
    shoal_suspend(engine);
    start(shoal_report_failure, game, "code");
    start_engine();
  }
  CHECK(text(shoal_job_reload(run(shoal_play, game, nullptr))->version) == "1");
}

TEST_CASE_METHOD(Embedding,
                 "C: a repair that needs the frame loop holds up no call, and outlasts a suspend") {
  update();
  FrameHttp http(disk);
  start_engine({.http = &http.functions, .stall_timeout_ms = SHOAL_FOREVER});
  run(shoal_play, game, nullptr);
  std::filesystem::remove(root / "game/code");
  shoal_job* job = start(shoal_report_failure, game, "code");
  CHECK(eventually([&] { return http.has_requests(); }));
  CHECK(shoal_confirm(game, &error) == SHOAL_OK);
  shoal_suspend(engine);
  shoal_resume(engine);
  while (shoal_job_wait(job, 1, &error) == SHOAL_PENDING) http.answer_all();
  CHECK(error.code == SHOAL_OK);
  CHECK(tree().at("code").content == build["code"].content);
  start_engine();
}

TEST_CASE_METHOD(Embedding, "C: a game that is ended has crashed, unless it was suspended") {
  update();
  run(shoal_play, game, nullptr);
  const auto failures_at_next_start = [&](const std::string& name) {
    shoal_game* copy = open(name);
    run(shoal_play, copy, nullptr);
    return shoal_job_status(run(shoal_read_status, copy))->failures;
  };
  shoal_suspend(engine);
  std::filesystem::copy(root / "game", root / "suspended", std::filesystem::copy_options::recursive);
  shoal_resume(engine);
  std::filesystem::copy(root / "game", root / "running", std::filesystem::copy_options::recursive);
  CHECK(failures_at_next_start("suspended") == 0);
  CHECK(failures_at_next_start("running") == 1);
}

TEST_CASE_METHOD(Embedding, "C: the game starts on its required groups, and a file jumps the queue") {
  publish_large("2", "hd/large");
  game = open("game", {.groups = "hd,fr"});
  set_limits({.download_rate = 4 * kTrickle});
  shoal_job* install = start(shoal_update, game, nullptr);
  REQUIRE(eventually([&] { return !events(SHOAL_EVENT_PLAYABLE).empty(); }));
  run(shoal_play, game, nullptr);
  CHECK(resolved("code") == build["code"].content);

  await_download(install);
  shoal_file place;
  CHECK(content(*shoal_job_file(run(shoal_resolve, game, "fr/voice", &place))) == build["fr/voice"].content);
  CHECK(shoal_resolve(game, "absent", &place, nullptr, &error) == SHOAL_ERROR_USAGE);
  CHECK(progress(install).code == SHOAL_PENDING);

  set_limits({});
  CHECK(shoal_job_report(succeeded(install))->complete);
  CHECK(difference(tree(), part({"levels", "hd", "fr"})) == kNothing);
  CHECK(resolved("hd/large").size() == build["hd/large"].content.size());
}

TEST_CASE_METHOD(Embedding, "C: an update during play is staged, and the game reloads when it commits") {
  update();
  run(shoal_play, game, nullptr);
  studio.publish("2", overlaid(build, {{"menu", file("new")}}));
  CHECK(update().staged);
  CHECK(events(SHOAL_EVENT_STAGED).at(0).message == "2");
  CHECK(resolved("menu") == build["menu"].content);
  is_online = false;
  run(shoal_commit_staged, game);
  CHECK(events(SHOAL_EVENT_RELOAD).at(0).changed_paths == Paths{"menu"});
  CHECK(resolved("menu") == "new");
}

TEST_CASE_METHOD(Embedding, "C: resolve hashes what is due first, and repairs what is damaged") {
  update();
  write({{"menu", file("changed")}});
  const shoal_play_options options{.size = sizeof options, .hash_everything = 1};
  run(shoal_play, game, &options);
  shoal_file place;
  shoal_job* job = nullptr;
  REQUIRE(shoal_resolve(game, "levels/one", &place, &job, &error) == SHOAL_PENDING);
  succeeded(job);
  CHECK(shoal_resolve(game, "levels/one", &place, &job, &error) == SHOAL_OK);
  CHECK(resolved("menu") == build["menu"].content);
}

TEST_CASE_METHOD(Embedding, "C: a file that the app's own archive holds is used from there") {
  write_tree(native_file_system(), root, {{"app", file("head" + build["menu"].content + "tail")}});
  const std::string archive = to_utf8(root / "app");
  const shoal_base_file entry{"menu", archive.c_str(), 4, kFileSize};
  game = open("game", {.base_files = &entry, .base_file_count = 1});
  update();
  CHECK(!tree().contains("menu"));
  run(shoal_play, game, nullptr);
  CHECK(resolved("menu") == build["menu"].content);
}

TEST_CASE_METHOD(Embedding, "C: on a metered link a job waits for consent, and then for Wi-Fi") {
  set_limits({.metered_size = kFileSize});
  shoal_set_metered(engine, 1);
  shoal_job* install = start(shoal_update, game, nullptr);
  await_state(install, SHOAL_JOB_AWAITS_CONSENT);
  CHECK(progress(install).awaited_size > 2 * kFileSize);
  CHECK(events(SHOAL_EVENT_AWAITS_CONSENT).at(0).count == progress(install).awaited_size);
  CHECK(tree().empty());

  shoal_job_consent(install);
  await_state(install, SHOAL_JOB_AWAITS_WIFI);
  CHECK(progress(install).playable);
  CHECK(tree().contains("code"));
  CHECK(!tree().contains("levels/one"));

  set_limits({});
  run(shoal_play, game, nullptr);
  shoal_file place;
  CHECK(shoal_resolve(game, "levels/one", &place, nullptr, &error) == SHOAL_ERROR_WAITING);
  shoal_job* fetch = start(shoal_resolve, game, "levels/one", &place);
  await_state(fetch, SHOAL_JOB_AWAITS_CONSENT);
  shoal_job_consent(fetch);
  CHECK(content(*shoal_job_file(succeeded(fetch))) == build["levels/one"].content);

  shoal_set_metered(engine, 0);
  CHECK(shoal_job_report(succeeded(install))->complete);
  CHECK(difference(tree(), part({"levels"})) == kNothing);
}

}  // namespace
}  // namespace shoal::testing

// Steering jobs, many games in one engine, and the host's own functions.
#include <array>
#include <random>

#include "tests/c/embedding.h"

namespace shoal::testing {
namespace {

TEST_CASE_METHOD(Embedding, "C: thirty games go through one queue, in the order that the host last gave") {
  constexpr uint32_t kGames = 30;
  studio.publish("2", {{"code", file("small")}});
  shoal_suspend(engine);
  std::vector<shoal_job*> jobs;
  for (uint32_t i = 0; i < kGames; ++i) jobs.push_back(start(shoal_update, open(std::to_string(i)), nullptr));
  std::shuffle(jobs.begin(), jobs.end(), std::mt19937(1));
  for (uint32_t i = 0; i < kGames; ++i) shoal_job_move(jobs[i], i);
  CHECK(progress(jobs[7]).position == 7);
  CHECK(server.count() == 0);

  shoal_resume(engine);
  succeeded(jobs.back());
  const std::vector<Event> done = events(SHOAL_EVENT_DONE);
  REQUIRE(done.size() == kGames);
  for (uint32_t i = 0; i < kGames; ++i) {
    CHECK(done[i].job_id == shoal_job_id(jobs[i]));
    CHECK(tree(std::to_string(i)).at("code").content == "small");
  }
}

TEST_CASE_METHOD(Embedding, "C: a download that is held up goes on, and one that is cancelled ends") {
  publish_large("2");
  set_limits({.download_rate = kTrickle});
  shoal_job* job = start(shoal_update, game, nullptr);
  await_download(job);

  SECTION("paused, which lets the next run") {
    shoal_job_pause(job);
    await_state(job, SHOAL_JOB_PAUSED);
    set_limits({});
    run(shoal_update, open("other"), nullptr);
    CHECK(progress(job).state == SHOAL_JOB_PAUSED);
    shoal_job_resume(job);
  }
  SECTION("overtaken") {
    const shoal_job_options first{.size = sizeof first, .first = 1};
    shoal_job* other = start(shoal_update, open("other"), &first);
    await_download(other);
    CHECK(progress(job).state == SHOAL_JOB_QUEUED);
    shoal_job_cancel(other);
  }
  SECTION("suspended") {
    shoal_suspend(engine);
    CHECK(progress(job).state == SHOAL_JOB_QUEUED);
    shoal_resume(engine);
  }
  SECTION("on a link that becomes metered") {
    shoal_set_metered(engine, 1);
    await_state(job, SHOAL_JOB_AWAITS_CONSENT);
    shoal_set_metered(engine, 0);
  }
  SECTION("cancelled, closed or destroyed") {
    shoal_job_pause(job);
    shoal_job_cancel(job);
    CHECK(finish(job) == SHOAL_ERROR_CANCELLED);
    await_download(job = start(shoal_update, game, nullptr));
    shoal_game_close(game);
    CHECK(progress(job).code == SHOAL_ERROR_CANCELLED);
    await_download(start(shoal_update, open("game"), nullptr));
    start_engine();
    job = start(shoal_update, game, nullptr);
  }
  set_limits({.threads = 4, .memory = 32 * kMiB});
  succeeded(job);
  CHECK(difference(tree(), part({"levels"})) == kNothing);
}

TEST_CASE_METHOD(Embedding, "C: any thread may steer, resolve and poll at any time") {
  game = open("game", {.groups = "none"});
  update();
  run(shoal_play, game, nullptr);
  shoal_job* job = start(shoal_change_groups, game, "hd,fr", nullptr, nullptr);
  std::atomic<int> wrong{0};
  const auto meddle = [&](unsigned seed) {
    std::mt19937 random(seed);
    for (int round = 0; round < 40; ++round) {
      const char* path = std::array{"code", "hd/one", "fr/voice", "levels/two"}[random() % 4];
      const shoal_limits limits{sizeof limits, static_cast<uint32_t>(4 + random() % 8)};
      shoal_file place;
      shoal_job_pause(job);
      if (random() % 4 == 0) shoal_set_limits(engine, &limits, nullptr);
      shoal_job_resume(job);
      if (shoal_resolve(game, path, &place, nullptr, nullptr) != SHOAL_OK ||
          content(place) != build.at(path).content)
        ++wrong;
      shoal_read_status(game, nullptr, nullptr);
      progress(job);
    }
  };
  {
    const std::jthread one(meddle, 1);
    const std::jthread two(meddle, 2);
  }
  succeeded(job);
  CHECK(wrong == 0);
  CHECK(difference(tree(), part({"levels", "hd", "fr"})) == kNothing);
}

TEST_CASE_METHOD(Embedding, "C: a game stays in its folder when the host changes its own") {
  namespace fs = std::filesystem;
  const Path before = fs::current_path();
  fs::create_directories(root / "elsewhere");
  fs::current_path(root);
  const shoal_game_options options{sizeof options, "relative", url.c_str(), trust.c_str()};
  CHECK(shoal_game_open(engine, &options, &game, &error) == SHOAL_OK);
  fs::current_path(root / "elsewhere");
  CHECK(finish(start(shoal_update, game, nullptr)) == SHOAL_OK);
  fs::current_path(before);
  CHECK(fs::exists(root / "relative/code"));
}

TEST_CASE_METHOD(Embedding, "C: a commit waits out a slow reader of the status") {
  MemoryFileSystem storage;
  shoal_file_functions files = file_functions(storage);
  static std::atomic<int> refusals;
  refusals = 0;
  files.try_lock = [](void*, const char* path, int32_t exclusive, void**) -> int32_t {
    return exclusive != 0 && text(path).ends_with("lease") && refusals-- > 0 ? SHOAL_IO_TAKEN : SHOAL_IO_OK;
  };
  files.unlock = [](void*, void*) {};
  start_engine({.files = &files});
  update();
  studio.publish("2", overlaid(build, {{"menu", file("new")}}));
  refusals = 30;
  CHECK(!update().staged);
  CHECK(refusals < 0);
  start_engine();
}

TEST_CASE_METHOD(Embedding, "C: the engine keeps to its cap on the host's threads, and gives them back") {
  const uint32_t cap = GENERATE(4U, 9U);
  ThreadPool pool(cap);
  const shoal_limits limits{sizeof limits, cap};
  start_engine({.limits = &limits, .threads = &pool.functions});
  const shoal_job_options dry{.size = sizeof dry, .dry_run = 1};
  std::vector<shoal_job*> jobs;
  jobs.reserve(12);
  for (int i = 0; i < 12; ++i)
    jobs.push_back(start(shoal_update, open(std::to_string(i)), i % 2 ? &dry : nullptr));
  for (shoal_job* job : jobs) CHECK(finish(job) == SHOAL_OK);
  start_engine();
  CHECK(pool.refusals() == 0);
  CHECK(pool.lent() == 0);
}

TEST_CASE_METHOD(Embedding, "C: a host with no thread to spare, a full disk or no network gets its code") {
  ThreadPool none(0);
  start_engine({.threads = &none.functions});
  CHECK(finish(start(shoal_update, game, nullptr)) == SHOAL_ERROR_INTERNAL);

  MemoryFileSystem storage;
  const shoal_file_functions files = file_functions(storage);
  FrameHttp http(disk);
  start_engine({.http = &http.functions, .files = &files, .stall_timeout_ms = 5000});
  const auto update_in_frames = [&] {
    shoal_job* job = start(shoal_update, game, nullptr);
    while (shoal_job_wait(job, 1, &error) == SHOAL_PENDING) http.answer_all();
    return error.code;
  };
  storage.limit_free_space(kFileSize);
  CHECK(update_in_frames() == SHOAL_ERROR_DISK);
  storage.lift_space_limit();
  http.is_online = false;
  CHECK(update_in_frames() == SHOAL_ERROR_UNAVAILABLE);
  CHECK_THAT(error.message, Catch::Contains("flight mode"));
  http.is_online = true;
  CHECK(update_in_frames() == SHOAL_OK);
  CHECK(shoal_http_head(engine, 1, 200, "") == SHOAL_HTTP_STOP);
  start_engine();
  CHECK(server.count() == 0);
}

}  // namespace
}  // namespace shoal::testing

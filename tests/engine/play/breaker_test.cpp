#include "engine/play/play.h"
#include "tests/support/faults.h"
#include "tests/support/player.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

Tree release(uint64_t number) {
  return {{"code", file(noise(50'000, number))}, {"art", file(noise(50'000, 0))}};
}

Play start(Player& player) {
  return {player.context, player.paths.root, {player.options}};
}

Reload fail_times(Player& player, int count) {
  Play play = start(player);
  Reload reload;
  while (count-- > 0) reload = play.report_failure(player.context, "code");
  return reload;
}

// Version 1 is confirmed.
struct Breaker : Game {
  Breaker() {
    player.options.host = {{"app", "1"}};
    studio.build.requirements = "app<2";
    studio.publish("1", release(1));
    studio.build.requirements.clear();
    player.install();
    start(player).confirm();
  }

  void move_to(uint64_t number) {
    studio.publish(std::to_string(number), release(number));
    REQUIRE(player.update().version == std::to_string(number));
  }

  // The disk as a game leaves it that dies before it confirms.
  void crash() {
    DiskImage image;
    {
      const Play play = start(player);
      image = disk.image();
    }
    disk.image() = std::move(image);
  }

  Status status() { return shoal::status(player.context, player.paths.root); }
};

TEST_CASE_METHOD(Breaker, "the third failure goes back with no network, and the next release is taken") {
  move_to(2);
  player.go_offline();
  CHECK(!fail_times(player, 2).fell_back);
  CHECK(status().failures == 2);
  const Reload reload = fail_times(player, 1);
  CHECK(reload.fell_back);
  CHECK(reload.version == "1");
  CHECK(reload.changed_paths == std::vector<std::string>{"code"});
  CHECK(difference(player.tree(), release(1)) == kNothing);
  CHECK(status().quarantined == std::vector<std::string>{"2"});
  CHECK(!status().pinned);
  CHECK(error_of([&] { player.update(); }) == ErrorCode::unavailable);

  player.go_online();
  CHECK(!player.update().changed);
  CHECK(status().verdict == Verdict::current);
  move_to(3);
}

TEST_CASE_METHOD(Breaker, "good, bad, bad, offline ends on the good release") {
  move_to(2);
  fail_times(player, GENERATE(0, 2, 3));
  move_to(3);
  player.go_offline();
  CHECK(fail_times(player, 3).version == "1");
  CHECK(difference(player.tree(), release(1)) == kNothing);
  player.go_online();
  CHECK(player.update().version == "1");
}

TEST_CASE_METHOD(Breaker, "starts that crashed count, and those that ended or were suspended do not") {
  move_to(2);
  for (int i = 0; i < 4; ++i) start(player);
  {
    Play play = start(player);
    play.suspend();
    CHECK(disk.list(player.paths.starts).empty());
  }
  for (int i = 0; i < 3; ++i) crash();
  CHECK(status().version == "2");
  const Play play = start(player);
  CHECK(play.opening().fell_back);
  CHECK(play.version() == "1");
}

TEST_CASE_METHOD(Breaker, "a failure first repairs the file concerned") {
  move_to(2);
  player.write({{"code", file("damaged")}});
  CHECK(fail_times(player, 1).changed_paths == std::vector<std::string>{"code"});
  CHECK(difference(player.tree(), release(2)) == kNothing);
  CHECK_THAT(player.log, Catch::Contains("code is now .shoal/displaced/"));
}

TEST_CASE_METHOD(Breaker, "a release stays startable if there is none to go back to") {
  move_to(2);
  SECTION("since it was confirmed itself") {
    start(player).confirm();
  }
  SECTION("since the confirmed one no longer fits the host") {
    player.options.host = {{"app", "2"}};
  }
  SECTION("since the channel forbids the confirmed one") {
    change_channel(studio.context, studio.request.repository, "stable", {.settings = {.min_version = "2"}},
                   studio_key());
    player.update();
  }
  SECTION("since the confirmed one cannot be had") {
    remove_tree(disk, player.paths.retained);
    player.go_offline();
  }
  CHECK(!fail_times(player, 5).fell_back);
  CHECK(start(player).version() == "2");
  CHECK(difference(player.tree(), release(2)) == kNothing);
}

TEST_CASE_METHOD(Breaker, "while another game runs, the fallback waits for the next start") {
  move_to(2);
  {
    const Play other = start(player);
    CHECK(!fail_times(player, 3).fell_back);
  }
  CHECK(start(player).version() == "1");
}

TEST_CASE_METHOD(Breaker, "only the chunks of the previous and the last confirmed release are retained") {
  for (const uint64_t number : {2U, 3U, 4U}) move_to(number);
  CHECK(player.retained_bytes() == 100'000);
  start(player).confirm();
  player.update();
  CHECK(player.retained_bytes() == 50'000);
}

TEST_CASE_METHOD(Breaker, "an install remembers its cap on retained chunks") {
  move_to(2);
  player.options.retain_limit = 0;
  player.update();
  CHECK(player.retained_bytes() == 0);
  player.options.retain_limit.reset();
  move_to(3);
  CHECK(player.retained_bytes() == 0);
  player.options.retain_limit = UINT64_MAX;
  move_to(4);
  CHECK(player.retained_bytes() == 50'000);
}

TEST_CASE_METHOD(Breaker, "a fallback that needs a download over the limit waits for a later start") {
  player.options.retain_limit = 0;
  move_to(2);
  fail_times(player, 2);
  CHECK(!start(player).report_failure(player.context, "code", 10'000).fell_back);
  CHECK(Play(player.context, player.paths.root, {player.options}, 10'000).version() == "2");
  CHECK(start(player).version() == "1");
}

TEST_CASE_METHOD(Breaker, "a sole game trades its lease for the staged release, and learns what changed") {
  Play play = start(player);
  studio.build.meta = {{"notes", "new maps"}};
  studio.publish("2", release(2));
  CHECK(error_of([&] { player.update(); }) == ErrorCode::busy);
  player.go_offline();
  {
    const Play other = start(player);
    CHECK(error_of([&] { play.commit_staged(player.context); }) == ErrorCode::busy);
    CHECK(play.resolve_ready("code"));
  }
  CHECK(play.commit_staged(player.context).changed_paths == std::vector<std::string>{"code"});
  CHECK(play.meta() == studio.build.meta);
  CHECK(difference(player.tree(), release(2)) == kNothing);
}

TEST_CASE_METHOD(Breaker, "a crash during a fallback still ends on the good release, for good") {
  move_to(2);
  fail_times(player, 2);
  const Fault fault = GENERATE(Fault::kill, Fault::power_cut);
  const size_t visits = for_each_fault(
      fault, disk,
      [](MemoryFileSystem& copy) {
        Player victim(copy);
        fail_times(victim, 1);
      },
      [](const Aftermath& aftermath) {
        INFO(aftermath.point);
        MemoryFileSystem copy({}, aftermath.image);
        Player survivor(copy);
        if (start(survivor).version() == "2") fail_times(survivor, 1);
        REQUIRE(survivor.update().version == "1");
        REQUIRE(difference(survivor.tree(), release(1)) == kNothing);
      });
  CHECK(visits > 10);
}

}  // namespace
}  // namespace shoal::testing

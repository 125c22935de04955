// Installs that hold only some of a release's files.
#include "tests/support/grouped_game.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

using Words = std::vector<std::string>;

TEST_CASE_METHOD(GroupedGame, "an install holds the groups that were chosen, and what they need") {
  studio.publish("1", build);
  const auto [chosen, held] = GENERATE(table<Words, Words>({{{}, {"levels"}},
                                                            {{"none"}, {}},
                                                            {{"lang=fr"}, {"fr"}},
                                                            {{"Default, HD"}, {"levels", "hd"}},
                                                            {{"quality=high"}, {"levels", "hd"}},
                                                            {{"all"}, {"levels", "hd", "fr", "de"}}}));
  player.options.groups = chosen;
  const SyncReport report = player.install();
  CHECK(difference(player.tree(), part(held)) == kNothing);
  CHECK(report.complete);
  CHECK(report.bytes_from_origin < report.size + kMetadata);
  CHECK(verify(player.context, player.paths.root).is_whole());
}

TEST_CASE_METHOD(GroupedGame, "groups are added and dropped under a lease, and updates keep the choice") {
  install({"default"});
  {
    const Lease running = lease(player.context, player.paths.root);
    CHECK(change({"lang=fr", "hd"}, {}).bytes_from_origin < 2 * kFileSize + kMetadata);
    CHECK(difference(player.tree(), part({"levels", "hd", "fr"})) == kNothing);
    CHECK(change({}, {"hd", "levels"}).changed);
    CHECK(difference(player.tree(), part({"fr"})) == kNothing);
  }
  CHECK(player.retained_bytes() == 0);

  for (auto& [path, item] : build) item.content = flipped(item.content, {10});
  studio.publish("2", build);
  CHECK(player.update().bytes_from_origin < kMetadata);
  CHECK(difference(player.tree(), part({"fr"})) == kNothing);
}

TEST_CASE_METHOD(GroupedGame, "a group that is required, needed or unknown cannot be dropped") {
  install({"hd"});
  CHECK_THAT(message_of([&] { change({}, {"main"}); }), Catch::Contains("cannot start without"));
  CHECK_THAT(message_of([&] { change({}, {"levels"}); }), Catch::Contains("group hd needs group levels"));
  CHECK_THAT(message_of([&] { change({"levles"}, {}); }), Catch::Contains("did you mean 'levels'"));
  CHECK(difference(player.tree(), part({"levels", "hd"})) == kNothing);
}

TEST_CASE_METHOD(GroupedGame,
                 "narrow words are exceptions to wide ones, and later words outrank earlier ones") {
  install({"none"});
  const auto leaves = [&](const Words& add, const Words& drop, const Words& held) {
    change(add, drop);
    return difference(player.tree(), part(held)) == kNothing;
  };
  CHECK(leaves({"all"}, {"fr", "lang=de"}, {"levels", "hd"}));
  CHECK(leaves({"lang=fr"}, {}, {"levels", "hd", "fr"}));
  CHECK(leaves({"de"}, {"all"}, {"de"}));
  CHECK(leaves({"fr"}, {"lang=de", "lang=fr"}, {"fr"}));
  CHECK_THAT(message_of([&] { change({"hd"}, {"hd"}); }), Catch::Contains("both added and dropped"));
}

TEST_CASE_METHOD(GroupedGame, "dropping a group keeps what the player put there or changed") {
  install({"default"});
  const Tree players{{"levels/one", file("modded")}, {"levels/mine", file("made by the player")}};
  player.write(players);
  change({}, {"levels"});
  CHECK(player.lost(players) == kNothing);
  CHECK(!player.tree().contains("levels/two"));
}

TEST_CASE_METHOD(GroupedGame, "the game can start once the required groups are there") {
  studio.publish("1", build);
  player.options.groups = {"default", "lang=de"};
  std::optional<Lease> running;
  player.options.on_playable = [&] {
    running = lease(player.context, player.paths.root);
    CHECK(difference(player.tree(), overlaid(part({"de"}), {{"levels", folder()}})) == kNothing);
  };
  const SyncReport report = player.install();
  CHECK(running);
  CHECK(difference(player.tree(), part({"levels", "de"})) == kNothing);
  CHECK(report.bytes_reused == 0);
}

TEST_CASE_METHOD(GroupedGame, "on a metered link only required groups download") {
  player.options.metered = true;
  CHECK(!install({"default"}).complete);
  CHECK(difference(player.tree(), overlaid(part({}), {{"levels", folder()}})) == kNothing);
  CHECK(player.update().bytes_from_origin < kMetadata);

  player.options.metered = false;
  CHECK(player.update().complete);
  CHECK(difference(player.tree(), part({"levels"})) == kNothing);

  // What needs no download stays, and an outdated file is never left in the new release.
  build["levels/one"] = file(noise(kFileSize, 100));
  studio.publish("2", build);
  player.options.metered = true;
  CHECK(player.update().bytes_from_origin < kMetadata);
  Tree expected = part({"levels"});
  expected.erase("levels/one");
  CHECK(difference(player.tree(), expected) == kNothing);
}

TEST_CASE_METHOD(GroupedGame, "an optional file whose update was put off still gets its patch") {
  install({"default"});
  std::string& level = build["levels/one"].content;
  for (size_t at = 0; at < level.size(); at += 4000) level[at] ^= 1;
  studio.publish("2", build);
  player.options.metered = true;
  CHECK(!player.update().complete);
  player.options.metered = false;
  CHECK(player.update().bytes_from_origin < kMetadata);
  CHECK(difference(player.tree(), part({"levels"})) == kNothing);
}

TEST_CASE_METHOD(GroupedGame, "a release that was staged on a metered link commits with no network") {
  install({"default"});
  build["levels/one"] = file(noise(kFileSize, 100));
  studio.publish("2", build);
  // As a download leaves it that had begun on Wi-Fi.
  const Hash id = list_channels(studio.context, kRepository).at(0).channel.offers.front().release;
  write_tree(disk, player.paths.staged(id, "levels"), {{"one", file("begun")}});
  player.options.metered = player.options.stage_only = true;
  CHECK(player.update().staged);

  player.options.stage_only = false;
  player.go_offline();
  CHECK(player.update().version == "2");
  CHECK(!player.tree().contains("levels/one"));
}

TEST_CASE_METHOD(GroupedGame, "a download over the host's limit waits for consent") {
  install({"none"});
  build["code"] = file(noise(kFileSize, 100));
  studio.publish("2", build);
  player.options.download_limit = kFileSize / 2;
  const SyncReport waiting = player.update();
  CHECK(waiting.awaits_consent);
  CHECK(waiting.bytes_from_origin < kMetadata);
  CHECK(player.leased_version() == "1");

  player.options.download_limit = waiting.download_planned;
  CHECK(!player.update().awaits_consent);
  CHECK(difference(player.tree(), part({})) == kNothing);
}

TEST_CASE_METHOD(GroupedGame, "a patch that fails does not turn into a download over the limit") {
  install({"none"});
  std::string& code = build["code"].content;
  for (size_t at = 0; at < code.size(); at += 4000) code[at] ^= 1;
  studio.publish("2", build);
  PatchHeader broken = studio.newest_patch();
  for (auto& segment : broken.segments) segment.output_id = {};
  studio.replace_newest_patch(broken);

  player.options.download_limit = kFileSize / 2;
  const SyncReport waiting = player.update();
  CHECK(waiting.awaits_consent);
  CHECK(waiting.bytes_from_origin < kMetadata);
  player.options.download_limit = waiting.download_planned;
  CHECK(!player.update().awaits_consent);
  CHECK(difference(player.tree(), part({})) == kNothing);
}

TEST_CASE_METHOD(GroupedGame, "a file that moves between groups is not downloaded again") {
  install({"default"});
  build["moved"] = build.at("levels/one");
  build.erase("levels/one");
  studio.publish("2", build);
  CHECK(player.update().bytes_from_origin < kMetadata);
  CHECK(difference(player.tree(), part({"levels"})) == kNothing);
}

TEST_CASE_METHOD(GroupedGame,
                 "any history of groups, releases and metered links ends with the chosen files") {
  const uint64_t seed = GENERATE(range(0U, 12U));
  std::mt19937_64 random(seed);
  player.options.smallest_in_place = seed % 2 == 0 ? 64 * kKiB : kGiB;
  install({"none"});
  std::set<std::string> chosen;
  for (int step = 0; step < 12; ++step) {
    CAPTURE(seed, step);
    for (uint64_t count = random() % 3; count > 0; --count) {
      // Files often share chunks across groups.
      const auto any = [&] { return std::next(build.begin(), static_cast<long>(random() % build.size())); };
      const std::string content = any()->second.content;
      any()->second.content = flipped(content, {random() % content.size()});
      studio.publish(fmt::format("{}.{}", step, count), build);
    }
    player.options.metered = random() % 3 == 0;
    player.update();
    const std::string group = std::array{"levels", "fr", "de"}[random() % 3];
    if (chosen.erase(group) > 0) {
      change({}, {group});
    } else {
      change({*chosen.insert(group).first}, {});
    }
    const Tree expected = part({chosen.begin(), chosen.end()});
    const Tree held = player.options.metered ? overlaid(expected, player.tree()) : player.tree();
    REQUIRE(difference(held, expected) == kNothing);
    REQUIRE(verify(player.context, player.paths.root).is_whole());
  }
}

}  // namespace
}  // namespace shoal::testing

// Cases from the field that need a disk of a particular kind, or a view of each operation on it.
#include "tests/support/player.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

using Catch::Contains;

// More than all the metadata of these small releases, and less than any of their files.
constexpr uint64_t kMetadataOnly = 4 * kKiB;

TEST_CASE("a rename that changes only case is exact and downloads no content") {
  Game game({.ignores_case = GENERATE(false, true)});
  game.studio.request.make_patch = GENERATE(false, true);
  const Item map = file(noise(50'000, 1));
  const Item text = file(noise(9000, 2));
  const Tree first{
      {"Data/Maps/One.map", map}, {"Data/Empty", folder()}, {"Über.txt", text}, {"L", link_to("a")}};
  const Tree second{
      {"data/Maps/one.MAP", map}, {"data/EMPTY", folder()}, {"über.txt", text}, {"l", link_to("a")}};
  game.install_and_publish(first, second);
  const SyncReport report = game.player.update();
  CHECK(difference(game.player.tree(), second) == kNothing);
  CHECK(report.bytes_from_origin < kMetadataOnly);
  CHECK(report.displaced.empty());
  game.player.go_offline();
  game.player.rollback();
  CHECK(difference(game.player.tree(), first) == kNothing);
}

TEST_CASE("a save stays in a folder whose name changes case") {
  Game game({.ignores_case = true});
  game.install_and_publish({{"Data/a", file("a")}}, {{"DATA/a", file("a")}});
  game.player.write({{"Data/save", file("mine")}});
  game.player.update();
  CHECK(difference(game.player.tree(), {{"DATA/a", file("a")}, {"DATA/save", file("mine")}}) == kNothing);
}

TEST_CASE("names that a disk cannot hold are named on publishing, and refused there before any change") {
  const auto [name, traits] = GENERATE(table<std::string, DiskTraits>({{"aux.png", {.windows_names = true}},
                                                                       {"dot.", {.windows_names = true}},
                                                                       {"README", {.ignores_case = true}}}));
  Game linux_game;
  Game game(traits);
  const auto publish = [&](const std::string& version, const Tree& tree) {
    linux_game.studio.publish(version, tree);
    write_tree(game.disk, kRepository, read_tree(linux_game.disk, kRepository));
  };
  publish("1", {{"readme", file("1")}});
  const bool is_update = GENERATE(false, true);
  if (is_update) game.player.install();
  const Tree unfit{{"readme", file("2")}, {name, file("unfit")}};
  publish("2", unfit);
  CHECK_THAT(linux_game.studio.log, Contains(name));

  const Tree before = game.everything();
  CHECK_THAT(message_of([&] { is_update ? game.player.update() : game.player.install(); }),
             Contains("cannot hold") && Contains(name));
  CHECK(difference(game.everything(), before) == kNothing);
  linux_game.player.install();
  CHECK(difference(linux_game.player.tree(), unfit) == kNothing);
}

TEST_CASE_METHOD(Game,
                 "an update with nothing to do makes one request, reads no game file and writes nothing") {
  install_and_publish({{"a", file("1")}}, {{"a", file("2")}, {"data/b", file("b")}});
  player.update();
  std::string opened;
  disk.before_operation = [&](const Operation& operation) {
    const std::string path = to_utf8(operation.path);
    if (operation.name == "open" && path.starts_with("/games/") && path.find(kStateFolder) == path.npos)
      opened += path;
  };
  disk.bytes_written = 0;
  const SyncReport report = player.update();
  CHECK_FALSE(report.changed);
  CHECK(report.requests == 1);
  CHECK(opened == kNothing);
  CHECK(disk.bytes_written == 0);
}

TEST_CASE_METHOD(Game, "a lease blocks a change of release, but not a download or a repair") {
  const Tree first{{"a", file("1")}, {"b", file("same")}};
  const Tree second{{"a", file("2")}, {"b", file("same")}};
  install_and_publish(first, second);
  Lease held = lease(player.context, player.paths.root);
  CHECK(error_of([&] { player.update(); }) == ErrorCode::busy);
  CHECK(error_of([&] { player.uninstall(); }) == ErrorCode::busy);
  disk.remove(player.paths.game("b"));
  CHECK(player.repair().files_written == 1);
  CHECK(difference(player.tree(), first) == kNothing);

  held = {};
  player.go_offline();
  player.update();
  CHECK(difference(player.tree(), second) == kNothing);
  held = lease(player.context, player.paths.root);
  CHECK(error_of([&] { player.rollback(); }) == ErrorCode::busy);
  CHECK(difference(player.tree(), second) == kNothing);
}

TEST_CASE_METHOD(Game, "the space that a dry run asks for is enough, and less is refused before any work") {
  const std::string archive = noise(kMiB, 1);
  const Tree first{{"archive", file(archive)}, {"gone", file(noise(300'000, 2))}};
  const Tree second{{"archive", file(flipped(archive, {500'000}) + "tail")},
                    {"d/new", file(noise(200'000, 3))}};
  player.options.smallest_in_place = GENERATE(kKiB, kGiB);
  const auto run_in_least_space = [&](const auto& action) {
    const Tree before = everything();
    player.options.dry_run = true;
    disk.bytes_written = 0;
    const uint64_t needed = std::invoke(action, player).disk_needed;
    CHECK(disk.bytes_written == 0);
    player.options.dry_run = false;
    disk.limit_free_space(needed - 1);
    CHECK_THAT(message_of([&] { std::invoke(action, player); }),
               Contains(fmt::format("{} bytes needed", needed)) &&
                   Contains(fmt::format("{} bytes free", needed - 1)));
    CHECK(difference(everything(), before) == kNothing);
    disk.limit_free_space(needed);
    std::invoke(action, player);
    disk.lift_space_limit();
  };
  studio.publish("1", first);
  run_in_least_space([](Player& actor) { return actor.install(); });
  studio.publish("2", second);
  run_in_least_space(&Player::update);
  CHECK(difference(player.tree(), second) == kNothing);
  CHECK_THAT(player.log, !Contains("old data stays"));
  run_in_least_space(&Player::rollback);
  CHECK(difference(player.tree(), first) == kNothing);
}

TEST_CASE_METHOD(Game, "an uninstall on a full disk makes room by giving up the rollback") {
  install_and_publish({{"data/a", file(noise(kMiB, 1))}}, {{"data/a", file("2")}});
  player.update();
  disk.limit_free_space(0);
  player.uninstall();
  CHECK_FALSE(disk.info(player.paths.root).exists());
}

TEST_CASE_METHOD(Game, "an update retains what a rollback needs, and at most 1% of the game more") {
  const std::string mostly_kept = noise(3 * kMiB, 1);
  const std::string mostly_lost = noise(3 * kMiB, 2);
  const Tree first{{"kept", file(mostly_kept)}, {"lost", file(mostly_lost)}, {"small", file(noise(5000, 3))}};
  const Tree second{{"kept", file(flipped(mostly_kept, {10, 1'000'000, 3'000'000}))},
                    {"lost", file(mostly_lost.substr(kMiB, kMiB / 2))}};
  player.options.smallest_in_place = GENERATE(kKiB, kGiB);
  install_and_publish(first, second);
  CHECK(player.retained_bytes() == 0);
  player.update();

  // Without its retained bytes, a rollback has to download exactly what it needs.
  MemoryFileSystem stripped({}, disk.image());
  remove_tree(stripped, player.paths.retained);
  const uint64_t size = mostly_kept.size() + mostly_lost.size() + 5000;
  const uint64_t needed = size - Player(stripped).rollback().bytes_reused;
  CHECK(needed < size / 2);
  CHECK(player.retained_bytes() <= needed + second.at("kept").content.size() / 100);

  player.go_offline();
  player.rollback();
  CHECK(difference(player.tree(), first) == kNothing);
  CHECK(player.retained_bytes() < kMiB / 2);
  player.unpin();
  player.update();
  CHECK(difference(player.tree(), second) == kNothing);
}

TEST_CASE_METHOD(Game, "a big file is changed in place only if nobody else would see that") {
  const std::string before = noise(4 * kMiB, 1);
  const Tree second{{"archive", file(flipped(before, {2 * kMiB}))}};
  player.options.smallest_in_place = kMiB;
  install_and_publish({{"archive", file(before)}}, second);
  const Path path = player.paths.game("archive");
  disk.bytes_written = 0;
  SECTION("a private file") {
    player.update();
    CHECK(disk.bytes_written < before.size() / 10);
  }
  SECTION("a file with another name") {
    disk.make_hard_link(path, "/backup");
    player.update();
    CHECK((read_tree(disk, "/").at("backup") == file(before)));
  }
  SECTION("a file that is open") {
    const auto in_use = open_for_reading(disk, path);
    player.update();
    Bytes seen(before.size());
    in_use->read(0, seen);
    CHECK((as_text(seen) == before));
  }
  CHECK(difference(player.tree(), second) == kNothing);
}

}  // namespace
}  // namespace shoal::testing

#include "engine/play/play.h"
#include "store/install.h"
#include "tests/support/grouped_game.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

struct Resolving : GroupedGame {
  Play& start(bool hash_everything = false) {
    play.reset();
    return play.emplace(player.context, player.paths.root, PlayOptions{player.options, hash_everything});
  }

  std::string read(std::string_view path) {
    const auto [place, extent] = play.value().resolve(player.context, path);
    Bytes bytes(extent.size);
    open_for_reading(disk, place)->read(extent.offset, bytes);
    return std::string(as_text(bytes));
  }

  // Changes a byte, and neither the size nor the time.
  void rot(const std::string& path) {
    const Path file = player.paths.game(path);
    Inventory inventory = read_inventory(disk, player.paths.inventory);
    const Stamp before = disk.info(file).modified_ns;
    disk.open(file, OpenMode::write, {})->write(5, as_bytes("rot"));
    std::ranges::replace(inventory.stamps, before, disk.info(file).modified_ns);
    Install(disk, player.paths.root).save(std::move(inventory));
  }

  std::optional<Play> play;
};

TEST_CASE_METHOD(Resolving, "resolve gives a file's place without reading it, and follows links") {
  build["latest"] = link_to("levels");
  install({"default"});
  start();
  const uint64_t read_before = disk.bytes_read;
  CHECK(play.value().resolve_ready("menu").value().file == player.paths.game("menu"));
  CHECK(play.value().resolve_ready("latest/one").value().file == player.paths.game("levels/one"));
  CHECK(disk.bytes_read == read_before);
  const std::string unknown = GENERATE("absent", "levels", "", "../game/menu", "/menu", ".shoal/state");
  CHECK(error_of([&] { read(unknown); }) == ErrorCode::usage);
}

TEST_CASE_METHOD(Resolving, "a critical file is hashed once, before it is first handed out") {
  install({"none"});
  CHECK(!start().resolve_ready("code"));
  player.go_offline();
  CHECK(read("code") == build["code"].content);
  CHECK(play.value().resolve_ready("code"));
}

TEST_CASE_METHOD(Resolving, "resolve repairs a file that has rotted, changed or gone") {
  install({"default"});
  const bool hash_everything = GENERATE(false, true);
  const std::string rotten = hash_everything ? "menu" : "code";
  rot(rotten);
  start(hash_everything);
  player.write({{"levels/one", file("changed")}});
  disk.remove(player.paths.game("levels/two"));
  for (const std::string& path : {rotten, std::string("levels/one"), std::string("levels/two")})
    CHECK(read(path) == build[path].content);
  CHECK(difference(player.tree(), part({"levels"})) == kNothing);
  CHECK(player.lost({{"levels/one", file("changed")}}) == kNothing);
}

TEST_CASE_METHOD(Resolving, "a damaged file is never handed out, even with no network") {
  install({"none"});
  rot("code");
  player.go_offline();
  start();
  CHECK(error_of([&] { read("code"); }) == ErrorCode::unavailable);
  CHECK(!play.value().resolve_ready("code"));
  CHECK(read("menu") == build["menu"].content);
}

TEST_CASE_METHOD(Resolving, "a file that the game asks for comes at once, and is not downloaded again") {
  player.options.required_only = true;
  install({"default"});
  CHECK(!start().resolve_ready("levels/two"));
  {
    const Install updater_at_work(disk, player.paths.root);
    CHECK(read("levels/two") == build["levels/two"].content);
  }
  player.options.required_only = false;
  CHECK(change({}, {}).bytes_from_origin < kFileSize + kMetadata);
  CHECK(difference(player.tree(), part({"levels"})) == kNothing);
  CHECK(read("levels/one") == build["levels/one"].content);

  play.reset();
  player.update();
  CHECK(!disk.info(player.paths.early).exists());
}

TEST_CASE_METHOD(Resolving, "a file that was handed out early stays while its group arrives") {
  install({"none"});
  const Path early = start().resolve(player.context, "levels/two").file;
  change({"levels"}, {});
  player.repair();
  CHECK(read_tree(disk, early.parent_path()).at("two").content == build["levels/two"].content);
  CHECK(difference(player.tree(), part({"levels"})) == kNothing);
}

TEST_CASE_METHOD(Resolving, "what a game writes to a player's file that it asked for early is kept") {
  studio.build.config.user = Globs({"*.ini"});
  build["levels/editor.ini"] = file("grid=1");
  install({"none"});
  if (GENERATE(false, true)) {
    write_tree(disk, "/app", with_parents({{"levels/editor.ini", build["levels/editor.ini"]}}));
    player.options.bases = {"/app"};
  }
  CHECK(start().resolve(player.context, "levels/editor.ini").file == player.paths.game("levels/editor.ini"));
  CHECK(read("levels/editor.ini") == "grid=1");
  player.write({{"levels/editor.ini", file("grid=16")}});
  change({"levels"}, {});
  CHECK(read("levels/editor.ini") == "grid=16");
}

TEST_CASE_METHOD(Resolving, "a file over the download limit waits") {
  install({"none"});
  player.options.download_limit = kFileSize / 2;
  start();
  CHECK(error_of([&] { read("hd/one"); }) == ErrorCode::waiting);
}

TEST_CASE_METHOD(Resolving, "files that a base holds are used from there") {
  const bool is_listed = GENERATE(false, true);
  const std::string stale = flipped(build["menu"].content, {50'000});
  if (is_listed) {
    write_tree(disk, "/app", {{"base.apk", file("head" + build["code"].content + stale)}});
    player.options.base_files = {{"code", "/app/base.apk", {4, kFileSize}},
                                 {"menu", "/app/base.apk", {4 + kFileSize, kFileSize}}};
  } else {
    write_tree(disk, "/app", {{"code", build["code"]}, {"menu", file(stale)}});
    player.options.bases = {"/app"};
  }
  const Tree app = read_tree(disk, "/app");
  CHECK(install({"none"}).bytes_from_origin < kFileSize);
  CHECK(difference(player.tree(), {{"menu", build["menu"]}}) == kNothing);
  CHECK(verify(player.context, player.paths.root, player.options).is_whole());
  CHECK(start().resolve(player.context, "code").file.parent_path() == "/app");
  CHECK(read("code") == build["code"].content);

  SECTION("and an update patches from them, and a rollback returns to them") {
    play.reset();
    const std::string first = build["code"].content;
    build["code"].content = flipped(first, {10, 50'000, 99'000});
    studio.publish("2", build);
    CHECK(player.update().bytes_from_origin < kMetadata);
    CHECK(difference(player.tree(), part({})) == kNothing);
    player.go_offline();
    player.rollback();
    CHECK(!player.tree().contains("code"));
    start();
    CHECK(read("code") == first);
    CHECK(read_tree(disk, "/app") == app);
  }
  SECTION("until the app is replaced") {
    write_tree(disk, "/app",
               {{is_listed ? "base.apk" : "code", file(noise(app.begin()->second.content.size(), 99))}});
    CHECK(read("code") == build["code"].content);
  }
}

}  // namespace
}  // namespace shoal::testing

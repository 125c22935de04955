// Disks with the rules of Windows, simulated.

#include "protocol/links.h"
#include "tests/support/player.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

TEST_CASE("a release with a link is refused before any change where links may not be made") {
  Game game({.links = false});
  game.studio.publish("1", {{"game", file("1")}});
  const bool is_update = GENERATE(false, true);
  if (is_update) game.player.install();
  game.studio.publish("2", {{"game", file("2")}, {"start", link_to("game")}});

  const Tree before = game.everything();
  CHECK_THAT(message_of([&] { is_update ? game.player.update() : game.player.install(); }),
             Catch::Contains("symbolic link 'start'") && Catch::Contains("Developer Mode"));
  CHECK(difference(game.everything(), before) == kNothing);
}

TEST_CASE("links that are there already do not stop an update where no more may be made") {
  Game as_administrator;
  const Tree second{{"game", file("2")}, {"start", link_to("game")}};
  as_administrator.install_and_publish({{"game", file("1")}, {"start", link_to("game")}}, second);
  MemoryFileSystem disk({.links = false}, as_administrator.disk.image());
  Player player(disk);
  player.update();
  CHECK(difference(player.tree(), second) == kNothing);
}

TEST_CASE("a name that Windows may take for the short alias of its neighbour is a problem") {
  const std::vector<Entry> entries{{.path = "Long File.json"}, {.path = "LONGFI~1.JSO"},
                                   {.path = "longfi~1.txt"},   {.path = "save.dat"},
                                   {.path = "save~1.dat"},     {.path = "sub/longfi~1.jso"}};
  CHECK(find_windows_problems(entries) ==
        std::vector<std::string>{"'LONGFI~1.JSO' is a name that Windows cannot hold"});
}

TEST_CASE("a link is known to lead to a folder through other links") {
  const auto link = [](const char* path, const char* target) {
    return Entry{.path = path, .type = EntryType::link, .link_target = target};
  };
  const std::vector<Entry> entries{{.path = "a", .type = EntryType::directory},
                                   {.path = "a/b", .type = EntryType::directory},
                                   {.path = "a/file"},
                                   link("a/top", ".."),
                                   link("chain", "direct/./b/"),
                                   link("direct", "a"),
                                   link("loop", "loop"),
                                   link("lost", "a/nothing"),
                                   link("plain", "direct/file")};
  std::string to_folders;
  for (const Entry& entry : entries) {
    if (entry.type == EntryType::link && leads_to_folder(entries, entry)) to_folders += entry.path + " ";
  }
  CHECK(to_folders == "a/top chain direct ");
}

}  // namespace
}  // namespace shoal::testing

// The rules for what people type: paths, patterns, names, settings and sizes.
#include "protocol/text.h"

#include "protocol/glob.h"
#include "protocol/limits.h"
#include "protocol/names.h"
#include "protocol/path_rules.h"
#include "protocol/settings_file.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

using Catch::Contains;

Entry folder_entry(std::string path) {
  return {.path = std::move(path), .type = EntryType::directory};
}

Entry link_entry(std::string path, std::string target) {
  return {.path = std::move(path), .type = EntryType::link, .link_target = std::move(target)};
}

std::string repeated(std::string_view text, size_t count) {
  std::string joined;
  while (count-- > 0) joined += text;
  return joined;
}

TEST_CASE("a safe path is relative, stays inside and keeps the limits") {
  for (const std::string& path : std::vector<std::string>{"a", "a/.shoal", "..a/b..", "存档/🎮 100% #1",
                                                          repeated("x", limits::kPathComponentSize),
                                                          repeated("d/", limits::kPathDepth - 1) + "f"}) {
    CAPTURE(path);
    CHECK(is_safe_path(path));
  }
  for (const std::string& path : std::vector<std::string>{
           "", "/a", "a/", "a//b", ".", "..", "a/../b", ".shoal", ".SHOAL/state", "\xff",
           std::string("a\0b", 3), repeated("x", limits::kPathComponentSize + 1),
           repeated("d/", limits::kPathDepth) + "f", repeated(repeated("x", 250) + "/", 5) + "f"}) {
    CAPTURE(printable(path));
    CHECK_FALSE(is_safe_path(path));
  }
}

TEST_CASE("a list of entries is sorted, has its parents, and its links stay inside") {
  const auto is_safe = [](const std::vector<Entry>& entries) { return !find_unsafe_entry(entries); };
  CHECK(is_safe({folder_entry("a"), {"a.txt"}, link_entry("a/up", "../a.txt"), link_entry("b", "a/up")}));
  CHECK_FALSE(is_safe({{"b"}, {"a"}}));
  CHECK_FALSE(is_safe({{"a"}, {"a"}}));
  CHECK_FALSE(is_safe({{"a/b"}}));
  CHECK_FALSE(is_safe({{"a"}, {"a/b"}}));
  CHECK_FALSE(is_safe({link_entry("a", "c"), {"a/b"}, folder_entry("c")}));
  for (const char* target : {"/outside", "..", "d/../..", ".shoal/state", "here/..", "d/up/.."}) {
    CAPTURE(target);
    CHECK_FALSE(is_safe(
        {folder_entry("d"), link_entry("d/up", ".."), link_entry("here", "."), link_entry("l", target)}));
  }
}

TEST_CASE("names that Windows or macOS cannot hold are found") {
  for (const char* name :
       {"aux.png", "NUL", "com1 .txt", "LPT²", "a:b", "a\\b", "dot.", "space ", "SHOAL~1"}) {
    CAPTURE(name);
    CHECK_FALSE(is_windows_name(name));
  }
  for (const char* name : {"auxiliary.png", "com10", "com", ".hidden", "a b"}) CHECK(is_windows_name(name));
  CHECK(find_windows_problems(std::vector<Entry>{{"aux"}, {"fine"}, link_entry("l", "..\\x")}).size() == 2);
  CHECK(find_case_collisions(std::vector<Entry>{{"A"}, {"a"}, {"b"}, {"e\u0301"}, {"\u00c9"}}).size() == 2);
}

TEST_CASE("patterns match as in .gitignore") {
  const auto [pattern, path, expected] = GENERATE(table<std::string, std::string, bool>({
      {"*.pdb", "bin/x64/Game.PDB", true},
      {"*.pdb", "game.pdb.txt", false},
      {"saves", "user/saves/1.sav", true},
      {"saves/", "user/saves/1.sav", true},
      {"/saves", "user/saves", false},
      {"./saves", "saves/1.sav", true},
      {"bin/*.so", "bin/a.so", true},
      {"bin/*.so", "bin/x/a.so", false},
      {"bin/*.so", "x/bin/a.so", false},
      {"bin/**/*.so", "bin/a.so", true},
      {"bin/**/*.so", "bin/x/y/a.so", true},
      {"config\\*.ini", "config/video.ini", true},
      {"slot?", "slot一", true},
      {"slot?", "slot12", false},
      {repeated("*a", 100) + "b", repeated("a", 250), false},
  }));
  CAPTURE(pattern, path);
  CHECK(Globs({pattern}).matches(path) == expected);
}

TEST_CASE("a pattern that cannot mean what its author meant is refused") {
  for (const std::string pattern : {"", "/", ".", "!keep", "../x", "logs\temp"})
    CHECK(error_of([&] { Globs({pattern}).matches("a"); }) == ErrorCode::usage);
}

TEST_CASE("labels, channels and published URLs keep their rules") {
  CHECK(is_label("1.10 «beta»"));
  for (const std::string& label : std::vector<std::string>{"", "a\nb", "\xff", repeated("v", 129)})
    CHECK_FALSE(is_label(label));
  CHECK(to_channel_name("Win64-Beta") == "win64-beta");
  for (const char* name : {"", "../x", "a/b", ".a", "a b", "con"})
    CHECK(error_of([&] { to_channel_name(name); }) == ErrorCode::usage);
  CHECK_NOTHROW(check_public_url("HTTPS://cdn.example.com/a@b"));
  for (const char* url :
       {"cdn.example.com", "https://", "https://u:p@example.com", "https://example.com/?t=1"})
    CHECK(error_of([&] { check_public_url(url); }) == ErrorCode::usage);
}

TEST_CASE("a settings file forgives case and lone strings, and names the line of a mistake") {
  constexpr std::array<std::string_view, 3> kKeys{"title", "exclude", "count"};
  const SettingsFile file("\xef\xbb\xbfTitle = 'Game'\r\nexclude = '*.pdb'\r\ncount = 3\r\n", kKeys);
  CHECK(file.text("title") == "Game");
  CHECK(file.list("exclude") == std::vector<std::string>{"*.pdb"});
  CHECK(file.number("count") == 3);
  CHECK_THAT(message_of([&] { file.text("count"); }), Contains("line 3"));

  const auto mistake = [&](std::string_view toml) {
    return message_of([&] { SettingsFile(toml, kKeys).has("title"); });
  };
  CHECK_THAT(mistake("\nexlcude = []"), Contains("line 2") && Contains("did you mean 'exclude'"));
  CHECK_THAT(mistake("title = 'a'\nTITLE = 'b'"), Contains("twice"));
  CHECK_THAT(mistake("exclude = [\"docs\\old\"]"), Contains("single quotes"));
  CHECK_THAT(mistake("exclude = [1]"), Contains("text in quotes"));
  CHECK_THAT(mistake("exclude = " + repeated("[", 5000)), Contains("line 1"));

  const std::string awkward = "a \"b\" \\ '''\n名";
  CHECK(SettingsFile("title = " + toml_string(awkward), kKeys).text("title") == awkward);
}

TEST_CASE("sizes are read and shown as people write them") {
  CHECK(parse_size("500") == 500);
  CHECK(parse_size("20M") == 20'000'000);
  CHECK(parse_size("20 MB/s") == 20'000'000);
  CHECK(parse_size("1.5 GiB") == 3 * kGiB / 2);
  for (const char* text : {"", "-1", "1e9", "20Mb", "1,5M", "9999999999T"})
    CHECK(error_of([&] { parse_size(text); }) == ErrorCode::usage);
  CHECK(format_size(999) == "999 B");
  CHECK(format_size(12'345'678) == "12.3 MB");
  CHECK(format_size(999'999) == "1.00 MB");
  CHECK(format_size(UINT64_MAX) == "18.4 EB");
}

TEST_CASE("printable text stays on one line") {
  CHECK(printable("名 a\n\x1b[2J\xff\u2028") == "名 a\\x0a\\x1b[2J\\xff\\xe2\\x80\\xa8");
}

}  // namespace
}  // namespace shoal::testing

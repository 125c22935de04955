#include "engine/health/anonymous.h"

#include "tests/support/testing.h"

namespace shoal::testing {

TEST_CASE("health: a mirror is named only if it cannot be the player's own") {
  const std::vector<HealthReport::Mirror> expected{{"cdn.example.com", 300}, {"private", 40}, {"folder", 5}};
  CHECK(anonymous_mirrors({{"https://cdn.example.com/users/ann", 100},
                           {"https://ann:password@cdn.example.com/game?token=1", 200},
                           {"http://192.168.1.7:8080/game", 10},
                           {"http://anns-laptop/game", 10},
                           {"http://anns-laptop.local/game", 10},
                           {"http://[2001:db8::1]/game", 10},
                           {"/home/ann/usb", 5},
                           {"https://unused.example.com", 0}}) == expected);
}

TEST_CASE("health: only paths within a release are told") {
  const std::vector<std::string> paths{
      "/home/ann/game/a", "C:\\Users\\ann\\a", "../a", "", "a", "b/c", "d", "e"};
  CHECK(anonymous_files(paths) == std::vector<std::string>{"a", "b/c", "d"});
}

TEST_CASE("health: the largest reports fit one request, and come back the same") {
  std::string path;
  for (int depth = 0; depth < 30; ++depth) path += "ééééé/";
  std::map<std::string, uint64_t> mirrors;
  for (char letter = 'a'; letter <= 'z'; ++letter)
    mirrors["https://" + std::string(HealthReport::kHostSize - 4, letter) + ".com"] =
        HealthReport::kMostBytes;
  HealthReport report{.event = HealthEvent::fallback,
                      .error = ErrorCode::waiting,
                      .title = std::string(128, 't'),
                      .version = std::string(128, 'v'),
                      .platform = std::string(HealthReport::kTagSize, 'p'),
                      .network = std::string(HealthReport::kTagSize, 'n'),
                      .mirrors = anonymous_mirrors(mirrors),
                      .files = anonymous_files(std::vector(10, path + "end"))};
  report.bytes.fill(HealthReport::kMostBytes);
  CHECK(report.mirrors.size() == HealthReport::kMostMirrors);
  CHECK(report.files.at(0).ends_with("é/end"));
  const std::vector reports(kMostHealthReports, report);
  CHECK(decode_health_reports(encode_health_reports(reports)) == reports);
}

}  // namespace shoal::testing

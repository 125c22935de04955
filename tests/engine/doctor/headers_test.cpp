#include "engine/doctor/headers.h"

#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

constexpr const char* kDate = "Sun, 06 Nov 1994 08:49:37 GMT";
constexpr int64_t kDateSeconds = 784'111'777;

std::optional<int64_t> lifetime_of(std::vector<std::pair<std::string, std::string>> headers) {
  return doctor::cache_lifetime({.headers = std::move(headers)});
}

bool blames_clock(int64_t now, const char* age, const char* date = kDate) {
  doctor::Findings findings;
  doctor::judge_clock({.headers = {{"date", date}, {"age", age}}}, now, findings);
  return !findings.empty();
}

}  // namespace

TEST_CASE("doctor: a reply lives as long as the most lenient cache may keep it") {
  CHECK(lifetime_of({}) == std::nullopt);
  CHECK(lifetime_of({{"cache-control", "public, max-age=soon"}}) == std::nullopt);
  CHECK(lifetime_of({{"cache-control", "Max-Age=\"90\""}}) == 90);
  CHECK(lifetime_of({{"cache-control", "max-age=90"}, {"cache-control", "no-cache"}}) == 0);
  CHECK(lifetime_of({{"cache-control", "max-age=90, s-maxage=5, stale-while-revalidate=600"}}) == 605);
  CHECK(lifetime_of({{"cache-control", "no-cache"}, {"cdn-cache-control", "max-age=300"}}) == 300);
  CHECK(lifetime_of({{"cache-control", "max-age=99999999999999999999"}}) == INT32_MAX);
  CHECK(lifetime_of({{"date", kDate}, {"expires", "Sun, 06 Nov 1994 09:49:37 GMT"}}) == 3600);
  CHECK(lifetime_of({{"date", kDate}, {"expires", "-1"}}) == 0);
}

TEST_CASE("doctor: the date of a cached reply is not taken for a wrong clock") {
  CHECK_FALSE(blames_clock(kDateSeconds + 120, "0"));
  CHECK(blames_clock(kDateSeconds + 121, "0"));
  CHECK(blames_clock(kDateSeconds - 121, "3600"));
  CHECK_FALSE(blames_clock(kDateSeconds + 3600, "3600"));
  CHECK_FALSE(blames_clock(kDateSeconds, "3600"));
  CHECK_FALSE(blames_clock(0, "0", "yesterday"));
}

}  // namespace shoal::testing

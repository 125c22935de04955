// Queries, addresses and metrics.
#include "httpd/metrics.h"
#include "httpd/query.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

using namespace std::string_literals;

TEST_CASE("a query's values may be binary, repeated, empty or malformed", "[httpd]") {
  const std::string_view query = "a=%00%fF+x&&b&%61=2=3&a=%4&a=%zz&ab=4&a=";
  CHECK(httpd::query_values(query, "a") == std::vector{"\0\xff x"s, "2=3"s, ""s});
  CHECK(httpd::query_value(query, "b") == "");
  CHECK(!httpd::query_value(query, "c"));
  std::array<uint8_t, 2> two{};
  CHECK(httpd::percent_decode("a%62", two) == 2);
  CHECK(!httpd::percent_decode("abc", two));
}

TEST_CASE("addresses of both families have a text and prefixes", "[httpd]") {
  const httpd::Endpoint v4 = httpd::parse_listen_address("192.0.2.255:80");
  const httpd::Endpoint v6 = httpd::parse_listen_address("[2001:db8:1:2::3]:80");
  CHECK(v4 == httpd::parse_listen_address("[::ffff:192.0.2.255]:80"));
  CHECK(v4.text() == "192.0.2.255:80");
  CHECK(v6.text() == "[2001:db8:1:2::3]:80");
  CHECK(v4.address.prefix({24, 48}).text() == "192.0.2.0");
  CHECK(v6.address.prefix({24, 48}).text() == "2001:db8:1::");
}

TEST_CASE("a label's value cannot break out of its quotes", "[httpd]") {
  httpd::MetricsPage page("shoal_");
  page.family("hits_total", "Hits.").sample(3, {{"title", "a\"\\\n"}, {"kind", "b"}}).sample(4);
  CHECK(page.response().text == R"(# HELP shoal_hits_total Hits.
# TYPE shoal_hits_total counter
shoal_hits_total{title="a\"\\\\x0a",kind="b"} 3
shoal_hits_total 4
)");
}

}  // namespace
}  // namespace shoal::testing

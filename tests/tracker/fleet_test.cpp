#include "tracker/fleet/fleet.h"

#include <algorithm>

#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

using namespace std::chrono_literals;
using tracker::Fleet;
using tracker::ReportRefusal;
using tracker::Span;

struct FleetFixture {
  std::optional<ReportRefusal> load(const std::string& version, uint8_t network = 0) {
    const HealthReport report{.event = HealthEvent::load, .title = "game", .version = version};
    return fleet.receive(encode_health_reports({&report, 1}),
                         tracker::Address::from_bytes(Bytes{10, 0, network, 1}), now);
  }

  uint64_t recent_loads(const std::string& version, Span span = Span::five_minutes) const {
    for (const auto& row : fleet.figures(span, now).releases) {
      if (row.labels[1] == version) return row.recent.reports(static_cast<size_t>(HealthEvent::load));
    }
    return 0;
  }

  Fleet fleet{tracker::Settings()};
  tracker::Clock::time_point now{100h};
};

}  // namespace

TEST_CASE_METHOD(FleetFixture, "fleet: a report leaves each span when it is that old") {
  load("1");
  now += 280s;
  load("1");
  CHECK(recent_loads("1") == 2);
  now += 20s;
  CHECK(recent_loads("1") == 1);
  now += 300s;
  CHECK(recent_loads("1") == 0);
  CHECK(recent_loads("1", Span::hour) == 2);
  now += 1h;
  CHECK(recent_loads("1", Span::hour) == 0);
  CHECK(recent_loads("1", Span::day) == 2);
}

TEST_CASE_METHOD(FleetFixture, "fleet: a real release gets a row, and keeps it, during a flood of names") {
  unsigned invented = 0;
  const auto flood = [&](size_t count) {
    for (size_t sent = 0; sent < count; ++sent) load("made-up " + std::to_string(++invented));
  };
  flood(2 * Fleet::kMostReleases);
  for (int round = 0; round < 12; ++round) {
    for (uint8_t network = 1; network <= 5; ++network) load("real", network);
    now += 10s;
    flood(20);
  }
  CHECK(recent_loads("real") == 55);
  CHECK(fleet.figures(Span::day, now).releases.size() == Fleet::kMostReleases + 1);
}

TEST_CASE_METHOD(FleetFixture, "fleet: a sender that is too fast holds up no other") {
  const uint32_t burst = 60 * tracker::Settings().reports_per_second;
  for (uint32_t sent = 0; sent < burst; ++sent) load("1");
  CHECK(load("1") == ReportRefusal::too_fast);
  CHECK(load("1", 1) == std::nullopt);
  now += 1s;
  CHECK(load("1") == std::nullopt);
  CHECK(recent_loads("1") == burst + 2);
}

}  // namespace shoal::testing

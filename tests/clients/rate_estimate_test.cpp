#include "clients/cli/rate_estimate.h"

#include <catch2/catch.hpp>

namespace shoal::cli {
namespace {

using namespace std::chrono_literals;

// Looks at a download ten times a second, by a clock of its own.
struct Download {
  // Bytes count only in whole steps. Returns the rate that is shown at the end.
  double advance(std::chrono::milliseconds time, uint64_t rate, uint64_t step = 1) {
    for (const auto end = now + time; now < end;) {
      estimate.note(now, arrived / step * step);
      now += 100ms;
      arrived += rate / 10;
    }
    return static_cast<double>(estimate.bytes_per_second(now - 100ms));
  }

  RateEstimate estimate;
  RateEstimate::Clock::time_point now;
  uint64_t arrived = 0;
};

TEST_CASE_METHOD(Download, "coarse steps show the link's rate at every moment", "[rate]") {
  const uint64_t rate = GENERATE(20'000U, 205'000U, 900'000U, 50'000'000U);
  constexpr uint64_t kStep = 1 << 20;
  while (arrived < 2 * kStep + rate) advance(100ms, rate, kStep);
  for (int look = 0; look < 3000; ++look)
    REQUIRE(advance(100ms, rate, kStep) == Approx(static_cast<double>(rate)).epsilon(0.1));
}

TEST_CASE_METHOD(Download, "a smooth rate is followed as it changes, stalls and starts again", "[rate]") {
  CHECK(advance(1s, 0) == 0);
  CHECK(advance(10s, 1'000'000) == Approx(1'000'000).epsilon(0.01));
  CHECK(advance(4s, 100'000) == Approx(100'000).epsilon(0.01));
  CHECK(advance(4s, 0) < 50'000);
  CHECK(advance(4s, 0) == 0);
  arrived = 0;
  CHECK(advance(1s, 300'000) == Approx(300'000).epsilon(0.01));
}

}  // namespace
}  // namespace shoal::cli

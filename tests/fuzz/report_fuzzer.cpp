// Reads each input as a body of health reports, and shows what a tracker made of it. The tracker keeps its
// figures for many inputs, so a finding may need the earlier ones too.
#include <algorithm>
#include <cstdlib>
#include <memory>

#include "protocol/text.h"
#include "tracker/fleet/fleet_json.h"
#include "tracker/fleet/fleet_metrics.h"

namespace shoal::tracker {
namespace {

using namespace std::chrono_literals;

void require(bool condition) {
  if (!condition) std::abort();
}

bool decodes(ByteView body) {
  std::vector<HealthReport> reports;
  if (catch_error(ErrorCode::damaged, [&] { reports = decode_health_reports(body); })) return false;
  require(decode_health_reports(encode_health_reports(reports)) == reports);
  return true;
}

void check_figures(const FleetFigures& figures) {
  require(figures.releases.size() <= Fleet::kMostReleases + 1 &&
          figures.devices.size() <= Fleet::kMostDeviceKinds + 1 &&
          figures.mirrors.size() <= Fleet::kMostMirrors + 1 && figures.files.size() <= Fleet::kMostFiles + 1);
  // It throws for text that is not UTF-8.
  format_fleet(figures);
  httpd::MetricsPage page("shoal_");
  add_fleet_metrics(page, figures);
  const std::string text = page.response().text;
  for (const std::string_view line : split(text, '\n'))
    require(line.empty() || line.starts_with("# ") || line.starts_with("shoal_"));
}

void fuzz(ByteView body) {
  // Showing full tables takes as long as a thousand reports.
  constexpr unsigned kReportsBetweenLooks = 4096;
  static Fleet fleet{Settings()};
  static Clock::time_point now{1h};
  static unsigned accepted = 0;
  now += 100ms;
  const Address sender = Address::from_bytes(Bytes{10, static_cast<uint8_t>(body.size()), 0, 1});
  const bool is_valid = decodes(body);
  require(fleet.receive(body, sender, now).has_value() != is_valid);
  if (is_valid && ++accepted % kReportsBetweenLooks == 0) check_figures(fleet.figures(Span::hour, now));
}

}  // namespace
}  // namespace shoal::tracker

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  shoal::tracker::fuzz({data, size});
  return 0;
}

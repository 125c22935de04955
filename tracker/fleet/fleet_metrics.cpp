#include "tracker/fleet/fleet_metrics.h"

namespace shoal::tracker {
namespace {

using httpd::MetricsPage;
using CountOf = uint64_t (Tally::*)(size_t event) const;

void add_totals(MetricsPage& page, std::span<const Row<Tally>> releases) {
  page.family("fleet_reports_total", "Reports from clients, by what happened and how it ended.");
  for (const auto& [labels, total, recent] : releases) {
    for (size_t event = 0; event < kEvents; ++event) {
      for (size_t error = 0; error < kErrorNames.size(); ++error) {
        if (error > 0 && total.counts[event][error] == 0) continue;
        page.sample(total.counts[event][error], {{"title", labels[0]},
                                                 {"release", labels[1]},
                                                 {"event", kHealthEventNames[event]},
                                                 {"error", kErrorNames[error]}});
      }
    }
  }
  page.family("fleet_bytes_total", "Bytes that finished downloads took from each kind of source.");
  for (const auto& [labels, total, recent] : releases) {
    for (size_t source = 0; source < kByteSourceNames.size(); ++source) {
      page.sample(total.bytes[source],
                  {{"title", labels[0]}, {"release", labels[1]}, {"source", kByteSourceNames[source]}});
    }
  }
}

void add_recent(MetricsPage& page, std::span<const Row<Tally>> releases, CountOf count) {
  for (const auto& [labels, total, recent] : releases) {
    for (size_t event = 0; event < kEvents; ++event) {
      page.sample((recent.*count)(event),
                  {{"title", labels[0]}, {"release", labels[1]}, {"event", kHealthEventNames[event]}});
    }
  }
}

void add_devices(MetricsPage& page, std::span<const Row<Tally>> devices, CountOf count) {
  for (const auto& [labels, total, recent] : devices) {
    for (size_t event = 0; event < kEvents; ++event) {
      page.sample((total.*count)(event), {{"title", labels[0]},
                                          {"platform", labels[1]},
                                          {"network", labels[2]},
                                          {"event", kHealthEventNames[event]}});
    }
  }
}

}  // namespace

void add_fleet_metrics(MetricsPage& page, const FleetFigures& figures) {
  add_totals(page, figures.releases);
  // increase() misses all that a counter held when it was first scraped, which is a bad release's first news.
  add_recent(page.family("fleet_recent_reports", "Reports in the last five minutes, failures included."),
             figures.releases, &Tally::reports);
  add_recent(page.family("fleet_recent_failures", "Reports of a failure in the last five minutes."),
             figures.releases, &Tally::failures);
  add_devices(page.family("fleet_device_reports_total", "Reports by the host's platform and network."),
              figures.devices, &Tally::reports);
  add_devices(page.family("fleet_device_failures_total", "Failures by the host's platform and network."),
              figures.devices, &Tally::failures);

  page.family("fleet_mirror_bytes_total", "The origin's bytes, by the mirror that sent them.");
  for (const auto& [labels, total, recent] : figures.mirrors)
    page.sample(total, {{"title", labels[0]}, {"mirror", labels[1]}});
  page.family("fleet_refusals_total", "Requests whose reports were not counted.");
  for (size_t reason = 0; reason < kReportRefusalNames.size(); ++reason)
    page.sample(figures.refusals[reason], {{"reason", kReportRefusalNames[reason]}});
}

}  // namespace shoal::tracker

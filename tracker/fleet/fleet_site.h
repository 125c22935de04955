// Where reports come in, and where people and Prometheus read the figures.
#pragma once

#include "httpd/metrics.h"
#include "tracker/fleet/fleet.h"

namespace shoal::tracker {

// Thread-safe. Anyone may report, but the figures name unreleased builds and tell a title's sales, so only
// private networks and the settings' viewers may read them.
class FleetSite {
 public:
  explicit FleetSite(const Settings& settings) : settings_(settings), fleet_(settings) {}

  Fleet& fleet() { return fleet_; }

  // Nothing if the path is none of the fleet's.
  std::optional<httpd::Response> respond(const httpd::Request& request);
  // Adds nothing if `request` may not read them.
  void add_metrics(const httpd::Request& request, httpd::MetricsPage& page) const;

 private:
  bool may_view(const httpd::Request& request) const;
  httpd::Response receive(const httpd::Request& request);
  httpd::Response show(const httpd::Request& request) const;

  const Settings settings_;
  Fleet fleet_;
};

}  // namespace shoal::tracker

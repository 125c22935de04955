#pragma once

#include "httpd/metrics.h"
#include "tracker/fleet/fleet.h"

namespace shoal::tracker {

// `figures` are those of the last five minutes. docs/fleet-health.md lists the metrics.
void add_fleet_metrics(httpd::MetricsPage& page, const FleetFigures& figures);

}  // namespace shoal::tracker

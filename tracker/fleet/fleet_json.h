#pragma once

#include "tracker/fleet/fleet.h"

namespace shoal::tracker {

// The recent figures, by title, as the page reads them. docs/fleet-health.md lists the fields.
std::string format_fleet(const FleetFigures& figures);

}  // namespace shoal::tracker

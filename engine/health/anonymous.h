// Cuts what an operation knows down to what may leave the device. Both functions are pure.
#pragma once

#include <map>

#include "protocol/health.h"

namespace shoal {

// The mirrors that sent the most, by host and port alone. Folders count as "folder", and servers of a home or
// office network as "private". The keys are URLs and folders.
std::vector<HealthReport::Mirror> anonymous_mirrors(const std::map<std::string, uint64_t>& bytes_by_location);

// The first few that are paths within a release. A long one loses its start.
std::vector<std::string> anonymous_files(std::span<const std::string> paths);

}  // namespace shoal

// What a tracker expects reports about.
#pragma once

#include <set>

#include "engine/storage/storage.h"

namespace shoal {

struct RecentVersions {
  std::string title;
  std::set<std::string> versions;  // the last 256 of each channel
};

// Changes nothing, and throws as publishers do.
RecentVersions list_recent_versions(Context& context, const RepositoryAddress& repository);

}  // namespace shoal

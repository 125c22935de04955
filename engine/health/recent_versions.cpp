#include "engine/health/recent_versions.h"

#include "engine/publish/own_repository.h"
#include "engine/repository/objects.h"

namespace shoal {

RecentVersions list_recent_versions(Context& context, const RepositoryAddress& repository) {
  OwnRepository own(context, repository);
  RecentVersions recent{own.require_keys().title};
  for (const auto& [name, channel] : own.channels()) {
    size_t visited = 0;
    walk_history(own.source(), channel, [&](const Offer& offer) {
      recent.versions.insert(offer.version);
      return ++visited < HistoryPage::kCapacity;
    });
  }
  return recent;
}

}  // namespace shoal

// Drops a repository's old releases, and deletes the objects that nothing has needed for a grace period.
#pragma once

#include "engine/repository/history.h"
#include "engine/storage/address.h"
#include "engine/upkeep/object_count.h"

namespace shoal {

struct CollectRequest {
  RepositoryAddress repository;
  size_t keep = 10;  // releases of each channel; whatever is on offer stays in any case
  int64_t grace_seconds = int64_t{7} * 24 * 60 * 60;
  bool dry_run = false;
};

struct CollectReport {
  std::vector<ChannelVersion> dropped;
  std::vector<ChannelVersion> restored;  // dropped before, wanted again, and still whole
  ObjectCount kept;
  ObjectCount condemned;  // within their grace period
  ObjectCount deleted;
  int64_t next_deletion = 0;  // when the first of the condemned is due, or 0
};

// Needs no key, and may run beside publishers and downloads: the ledger records what is condemned before
// anything goes, and no publisher reuses that. It can be cut off at any point. Throws as edit_repository()
// does, and `damaged`, with nothing changed, if it cannot tell what a kept release needs.
CollectReport collect_garbage(Context& context, const CollectRequest& request);

}  // namespace shoal

// Copies a repository, or some of its releases: to a mirror, or to a USB disk for a node with no uplink.
#pragma once

#include "engine/repository/history.h"
#include "engine/storage/web_storage.h"

namespace shoal {

struct ExportRequest {
  ReadAddress from;
  RepositoryAddress destination;      // made if it is missing
  std::vector<std::string> versions;  // empty: what each channel offers now
  bool whole_history = false;         // and every older release that the source keeps
  std::optional<KeySet> trust;        // that the source's key sets must lead from
};

struct ExportReport {
  std::string title;
  std::vector<ChannelVersion> releases;
  uint64_t bytes_copied = 0;
  uint64_t bytes_present = 0;  // that the destination had whole
};

// Makes the destination a repository that holds the releases with their patches and torrents. It needs no
// private key, checks every object against its name, removes nothing, and never steps a channel back.
//
// Objects are durable before any channel names them, so after a failure the destination offers what it did
// before, and the next call goes on from there. Throws `usage`, `no_release`, `untrusted`, and as
// edit_repository() does.
ExportReport export_releases(Context& context, const ExportRequest& request);

}  // namespace shoal

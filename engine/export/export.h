// Copies some releases of a repository to another folder, such as a USB disk for a node with no uplink.
#pragma once

#include "engine/runtime/context.h"

namespace shoal {

struct ExportRequest {
  Path repository;
  Path destination;                   // made if it is missing
  std::vector<std::string> channels;  // empty: all
  std::vector<std::string> versions;  // empty: what each channel offers now
};

struct ExportReport {
  struct Release {
    std::string channel;
    std::string version;
  };

  std::string title;
  std::vector<Release> releases;
  uint64_t bytes_copied = 0;
  uint64_t bytes_present = 0;  // that the destination had, and that hashed right
};

// Makes the destination a repository that holds the releases with their patches and torrents. It needs no
// private key, checks every object against its name, removes nothing, and never steps a channel back.
//
// Objects are durable before any channel names them, so after a failure the destination offers what it did
// before, and the next call goes on from there. Throws `usage`, `no_release`, `damaged`, `disk`, or `busy` if
// something else is writing to the destination.
ExportReport export_releases(Context& context, const ExportRequest& request);

}  // namespace shoal

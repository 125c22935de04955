// A snapshot of a cache node. Totals count from its start. Times are seconds since 1970, and 0 means never.
// All text may come from a publisher or a server; it is printable, and holds no credentials.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace shoal {

struct Traffic {
  uint64_t uplink_bytes = 0;  // from upstream URLs
  uint64_t folder_bytes = 0;  // from upstream folders
  uint64_t lan_bytes = 0;     // in replies to clients and, for the whole node, to peers
  uint64_t hits = 0;          // requests for an object that was cached
  uint64_t misses = 0;        // and for one that was not
};

struct ReleaseStatus {
  std::string version;
  std::string channel;
  bool current = false;  // the channel offers it now
  bool pinned = false;
  bool preloading = false;    // waits for its turn, or is being fetched
  uint64_t total_bytes = 0;   // with its patches and torrents; 0 until the node has read its layout
  uint64_t cached_bytes = 0;  // in verified objects

  bool is_complete() const { return total_bytes != 0 && cached_bytes == total_bytes; }
};

struct ChannelStatus {
  std::string name;
  std::string version;  // empty until the channel has been read
  uint64_t sequence = 0;
  int64_t checked_at = 0;  // when an upstream last answered
  std::string error;       // why the last check failed, if it did
};

struct TitleStatus {
  // For a bare key that has met no title yet, "key-" and the start of the key's hash.
  std::string name;
  std::vector<std::string> upstreams;
  bool pinned = false;  // as a whole: see Node::pin
  uint64_t cached_bytes = 0;
  uint64_t cached_objects = 0;
  Traffic traffic;
  std::vector<ChannelStatus> channels;
  std::vector<ReleaseStatus> releases;  // the current ones first
};

struct ClientStatus {
  std::string address;
  std::string title;  // that it last asked for
  uint64_t bytes = 0;
  uint64_t requests = 0;
  int64_t seen_at = 0;
};

struct DiskStatus {
  uint64_t budget = 0;
  uint64_t used = 0;
  uint64_t pinned = 0;
  uint64_t free = 0;  // on the disk itself
  uint64_t objects = 0;
  uint64_t evicted_objects = 0;
  uint64_t checked_objects = 0;  // hashed again, by the scrub or on a complaint
  uint64_t damaged_objects = 0;  // and dropped for it
  bool full = false;             // the last object could not be kept, and was served from memory
};

struct NodeError {
  int64_t at = 0;  // the last time
  std::string title;
  std::string message;
  uint64_t count = 1;
};

struct NodeStatus {
  int64_t started_at = 0;
  Traffic traffic;        // removed titles' included
  uint64_t fetching = 0;  // objects on their way from an upstream
  uint64_t error_count = 0;
  DiskStatus disk;
  std::vector<TitleStatus> titles;
  std::vector<ClientStatus> clients;  // the latest first; at most 4096
  std::vector<NodeError> errors;      // the latest first; at most 50
};

}  // namespace shoal

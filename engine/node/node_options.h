// What an admin decides about a cache node.
#pragma once

#include <chrono>

#include "engine/sources/open_source.h"
#include "protocol/names.h"
#include "protocol/title_file.h"

namespace shoal {

class Swarm;

struct TitleOptions {
  // From parse_title_file, so a bare key will do. Its URLs are tried after `upstreams`.
  TitleFile title_file;
  // URLs of CDN mirrors, `shoal serve` or other nodes, and repository folders, which may come and go.
  // Folders are tried first.
  std::vector<std::string> upstreams;
  // Followed from the start. Others are followed once a player asks for them, but are not preloaded.
  std::vector<std::string> channels{std::string(kDefaultChannel)};
  // Whether what `channels` offer is fetched before players ask.
  bool preload = true;
  // Whether what `channels` offer is never evicted. Node::pin adds to this.
  bool pinned = false;
  // For protected CDNs. Its cap and its node are ignored.
  NetworkOptions network;
};

struct NodeOptions {
  Path cache;  // a folder for the node alone; made if it is missing
  // For all titles' objects. 0 means whatever leaves a tenth of the cache and the free space together free.
  uint64_t disk_budget = 0;
  std::string listen;  // "host:port", for whoever serves Node::respond
  // Preloading keeps all that the node fetches below this. Players' requests are never slowed. 0 means no
  // cap.
  uint64_t uplink_bytes_per_second = 0;
  std::chrono::milliseconds check_interval{60'000};  // between looks at each channel
  // How fast cached objects are hashed again in the background. 0 turns that off.
  uint64_t scrub_bytes_per_second = 8'000'000;
  std::vector<TitleOptions> titles;
  Swarm* swarm = nullptr;  // if set, the node seeds what it holds; it must outlive the node
};

}  // namespace shoal

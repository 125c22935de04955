// Finds a cache node that nobody named.
#pragma once

#include <optional>

#include "engine/runtime/context.h"

namespace shoal {

// With neither of the first two set, nothing is sent.
struct NodeSearch {
  // Whether to ask DNS for the standard names. The query leaves the machine.
  bool by_name = false;
  // A "host:port" on whose interfaces to ask by multicast; 0.0.0.0 means all. Empty for none.
  std::string local_address;
  // If set, nodes without this title are passed over. It is never sent.
  std::string title;
};

// The URL of the first address that proves to be a node, like http://10.0.0.2:7462. It uses no proxy.
// The local network gets 40 ms to answer or, while DNS gets its 500 ms, 200. An address that they gave then
// gets 1.5 s. Throws only `cancelled`.
//
// No platform can interrupt a name lookup, so one that hangs is left to a thread that holds nothing of the
// caller's and that nothing waits for.
std::optional<std::string> find_node(Context& context, const NodeSearch& search);

// The URL of the node to use, or nothing. `setting` is a URL, "off", "auto", or empty, which looks only among
// neighbours, and only if peers are on and so `peer_listen` is set. `title` is called only for a search.
std::string choose_node(Context& context, const std::string& setting,
                        const std::optional<std::string>& peer_listen,
                        const std::function<std::string()>& title);

}  // namespace shoal

// Turns node.toml and the flags that override it into a node's options. Every function throws `usage`, and
// names the line or the flag.
#pragma once

#include "clients/cli/node_arguments.h"
#include "engine/node/admin/node_server.h"

namespace shoal::cli {

struct NodeSettings {
  NodeServerOptions server;  // with no swarm yet
  PeerArguments peers;
};

NodeSettings read_node_settings(Context& context, const NodeArguments& typed);

// Where a node keeps its files. Either may be empty.
struct NodeFiles {
  std::string cache;
  std::string token_file;
};

// Reads nothing that node.toml names.
NodeFiles node_files(const NodeArguments& typed);

}  // namespace shoal::cli

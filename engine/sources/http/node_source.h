#pragma once

#include "engine/sources/open_source.h"

namespace shoal {

// A source over one LAN cache node, which gets none of the host's credentials. A call throws SourceFailure as
// soon as the node is not worth waiting for.
class NodeSource : public Source {
 public:
  // Logs why the last call failed, and has the node rest.
  virtual void rest(const Error& failure) = 0;
  // False from then until the node answers a question again, which calling this often keeps asking. Never
  // waits.
  virtual bool is_ready() = 0;
  // Call it often while the origin is being read, with its running total. A node that was left for being slow
  // is ready again if the origin turns out to be little faster.
  virtual void compare_with_origin(uint64_t origin_bytes) = 0;
  // Whether it sent wrong bytes again after complaints. It is then never ready.
  virtual bool lies() const = 0;
};

// For the node at `host.node`. `context` must outlive it. Throws `usage` for a malformed URL.
std::unique_ptr<NodeSource> open_node_source(Context& context, const NetworkOptions& host);

}  // namespace shoal

// A LAN cache node: a verifying cache of some titles' repositories. docs/node-protocol.md has its URLs.
#pragma once

#include <memory>

#include "engine/node/node_options.h"
#include "engine/node/node_status.h"
#include "httpd/message.h"

namespace shoal {

// Names a release of a title, or all that its channels offer.
struct ReleaseChoice {
  std::string title;
  std::string channel;  // empty: the title's configured channels
  std::string version;  // empty: whatever they offer, now and later
};

// Every call is thread-safe, and none but run() waits for the network. Calls that name a title throw `usage`
// if the node lacks it; those that change something throw `disk` if they cannot record it, and change
// nothing.
class Node {
 public:
  // Opens the cache and adds the titles, with what was known of them before. Makes no request yet. `context`
  // must outlive it. Throws `usage`, `disk`, or `busy` if another node has the cache.
  Node(Context& context, const NodeOptions& options);
  // No thread may be in a call, and the server that used respond() must be gone.
  ~Node();

  // Fetches, follows channels, preloads and scrubs, on threads of its own, until context.cancel_requested is
  // set. Failures go to the log and to status(). Call it once; misses wait until it runs.
  void run();

  // Answers a GET or HEAD for /titles/..., /channels/..., /keys/... or /objects/..., and any other with 404.
  httpd::Response respond(const httpd::Request& request);

  NodeStatus status() const;

  // Returns the name that the title has in status(). Throws `usage` for a malformed or missing upstream, or a
  // name that is taken. The node does not remember options: add the title again after a restart.
  std::string add_title(const TitleOptions& title);
  // Stops serving it, and forgets its pins, preloads and purges. Its objects stay until they are evicted;
  // purge it first to free them.
  void remove_title(const std::string& title);

  // These four last across restarts. A version that the channel's history lacks is reported in status().

  // Fetches the choice in the background.
  void preload(const ReleaseChoice& choice);
  // Preloads it, and keeps it from eviction.
  void pin(const ReleaseChoice& choice);
  // With neither channel nor version, drops all the title's pins.
  void unpin(const ReleaseChoice& choice);
  // Unpins it, deletes the objects that no other release on the node needs, and does not preload it again
  // until asked to. With neither channel nor version, deletes all the title's objects. Returns the bytes
  // freed.
  uint64_t purge(const ReleaseChoice& choice);

  // Looks at the title's channels now, rather than at the next interval.
  void check_now(const std::string& title);

 private:
  class Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace shoal

#pragma once

#include <chrono>
#include <memory>

#include "engine/sources/http/transport.h"
#include "engine/sources/source.h"

namespace shoal {

class SharedRate;

// What a protected CDN wants with each request.
struct Credentials {
  std::vector<std::string> headers;  // "Name: value"
  std::string query;                 // appended to each URL, without the '?'
};

struct NetworkOptions {
  // Sent to the first location's scheme, host and port, and nowhere else.
  std::vector<std::string> headers;
  // Gives credentials for one of the host's own locations, whose URL it gets without query or password.
  // Called before the first request there, and again when they are rejected. May be empty, and may throw.
  std::function<Credentials(const std::string& base_url)> authorize;
  // May change the URL and add headers of each request to those locations. `rejected` tells, once, that the
  // last ones were refused. It returns false to be asked again soon. May be empty, and may throw.
  std::function<bool(HttpRequest& request, bool rejected)> sign;
  uint64_t bytes_per_second = 0;      // 0 means no cap
  SharedRate* shared_rate = nullptr;  // a cap that replaces that one; it must outlive the source
  std::string ca_file;                // certificates to trust in place of the system's
  // How long a request may bring no byte at all before it is dropped and tried again.
  std::chrono::milliseconds stall_timeout{15'000};
  // How long to keep trying a server that fails after it has delivered; by default, two stall timeouts.
  std::optional<std::chrono::milliseconds> outage_patience;
  std::string node;  // a LAN cache node's URL, or empty
  // If set, it is called every few milliseconds while a call uses the network, and may throw to end the call.
  std::function<void()> on_wait;
  // Replaces libcurl, if it is set.
  std::function<std::unique_ptr<HttpTransport>(TransportOptions)> open_transport;
  // Whether that one takes whole replies whatever the reader's pace, so that less must be asked for at once.
  bool transport_is_eager = false;
};

// Whether a location is a URL rather than a folder.
bool is_url(std::string_view location);

// A location fit to show: without its query, fragment, user or password.
std::string redacted(std::string_view location);

// A source over `locations`, the origin first and then its mirrors; each is an http(s) URL or a repository
// folder. With a node, it behaves as open_node_first() says. Makes no request yet. `context` must outlive it.
// Throws `usage` for a malformed location or header.
std::unique_ptr<Source> open_source(Context& context, std::span<const std::string> locations,
                                    NetworkOptions options);

}  // namespace shoal

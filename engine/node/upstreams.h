#pragma once

#include "engine/node/node_options.h"
#include "engine/sources/url.h"

namespace shoal::caching {

// Where a title comes from, sorted by kind.
struct Upstreams {
  // Throws `usage` if there is none, or if it is unclear which server the title's headers are for. A
  // malformed location is refused only when a source is opened on it.
  explicit Upstreams(const TitleOptions& options);

  std::vector<std::string> folders;
  std::vector<std::string> locations;  // of `urls`
  std::vector<Url> urls;
  NetworkOptions network;
};

}  // namespace shoal::caching

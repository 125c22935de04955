// The titles that an admin added to a running node. Each is a file, which holds the request that added it.
#pragma once

#include <mutex>
#include <set>

#include "engine/node/node.h"

namespace shoal::admin {

// names() is thread-safe; one thread at a time makes the other calls. `context` and `node` must outlive it.
class AddedTitles {
 public:
  // Gives the node the titles that were added before. One that it cannot take is skipped with a warning.
  AddedTitles(Context& context, Node& node, Path folder);

  // Takes the body of POST /api/add, and returns the title's name. Both throw `usage` or `disk`, and have
  // then changed nothing.
  std::string add(std::string_view request);
  void remove(const std::string& name);

  std::set<std::string> names() const;

 private:
  Path path_of(const std::string& name) const;

  Context& context_;
  Node& node_;
  const Path folder_;
  mutable std::mutex mutex_;
  std::set<std::string> names_;
};

}  // namespace shoal::admin

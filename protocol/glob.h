#pragma once

#include <string>
#include <vector>

namespace shoal {

// A list of path patterns in the manner of .gitignore: `*` and `?` within a name, `**` across folders.
// A pattern with no slash before its end matches at any depth, and a folder's match covers all below it.
// One that ends in a slash matches only folders.
// Letter case is ignored and backslashes count as slashes. Immutable, so any thread may use it.
class Globs {
 public:
  Globs() = default;
  // Throws `usage` for a pattern that could not mean what its author meant.
  explicit Globs(const std::vector<std::string>& patterns);

  bool matches(std::string_view path, bool is_folder = false) const;

 private:
  std::vector<std::vector<std::string>> patterns_;
};

}  // namespace shoal

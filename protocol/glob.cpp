#include "protocol/glob.h"

#include <algorithm>

#include "protocol/error.h"
#include "protocol/limits.h"
#include "protocol/text.h"

namespace shoal {
namespace {

// Matches a sequence in which a star stands for any run. `step` gives the length of the match of one
// other item at a position, or 0. Only the last star is ever retried, so the time is at most quadratic.
template <typename Pattern, typename IsStar, typename Step>
bool matches_with_stars(const Pattern& pattern, size_t length, IsStar is_star, Step step) {
  size_t item = 0;
  size_t after_star = 0;
  size_t star_end = 0;
  for (size_t at = 0; at < length;) {
    if (item < pattern.size() && is_star(pattern[item])) {
      after_star = ++item;
      star_end = at;
    } else if (const size_t matched = item < pattern.size() ? step(pattern[item], at) : 0) {
      ++item;
      at += matched;
    } else if (after_star > 0) {
      item = after_star;
      at = ++star_end;
    } else {
      return false;
    }
  }
  return std::all_of(pattern.begin() + static_cast<ptrdiff_t>(item), pattern.end(), is_star);
}

// A folder's path ends in an empty name. This pattern matches that or any other, and no other pattern does.
constexpr std::string_view kInsideFolder = "/";

bool name_matches(std::string_view pattern, std::string_view name) {
  if (pattern == kInsideFolder || name.empty()) return pattern == kInsideFolder;
  const auto step = [&](char wanted, size_t at) -> size_t {
    if (wanted != '?') return wanted == name[at] ? 1 : 0;
    size_t length = 1;
    while (at + length < name.size() && (name[at + length] & 0xc0) == 0x80) ++length;
    return length;
  };
  return matches_with_stars(
      pattern, name.size(), [](char item) { return item == '*'; }, step);
}

std::vector<std::string> compile(const std::string& typed) {
  if (printable(typed) != typed) {
    fail(ErrorCode::usage,
         "the pattern '{}' holds a control character; write paths with / or in 'single quotes'",
         printable(typed));
  }
  std::string text = fold_case(typed);
  std::ranges::replace(text, '\\', '/');
  std::vector<std::string> names;
  if (text.find('/') >= text.size() - 1) names.emplace_back("**");
  for (const std::string_view name : split(text, '/')) {
    if (!name.empty() && name != ".") names.emplace_back(name);
  }
  if (text.empty() || text.size() > limits::kPathSize || text.starts_with('!') ||
      text.find('[') != text.npos || text.find_first_not_of("./") == text.npos ||
      std::ranges::count(names, "..") > 0) {
    fail(ErrorCode::usage,
         "'{}' is not a pattern; write one like \"*.pdb\" or \"config/**\", without '!' or '..', and with "
         "'?' for a '['",
         typed);
  }
  if (names.back() == "**") names.emplace_back("*");
  if (text.ends_with('/')) names.emplace_back(kInsideFolder);
  names.emplace_back("**");
  return names;
}

}  // namespace

Globs::Globs(const std::vector<std::string>& patterns) {
  for (const std::string& pattern : patterns) patterns_.push_back(compile(pattern));
}

bool Globs::matches(std::string_view path, bool is_folder) const {
  if (patterns_.empty()) return false;
  const std::string folded = fold_case(printable(path)) + (is_folder ? "/" : "");
  const std::vector<std::string_view> names = split(folded, '/');
  return std::ranges::any_of(patterns_, [&](const std::vector<std::string>& pattern) {
    return matches_with_stars(
        pattern, names.size(), [](const std::string& item) { return item == "**"; },
        [&](const std::string& item, size_t at) -> size_t { return name_matches(item, names[at]) ? 1 : 0; });
  });
}

}  // namespace shoal

#include "protocol/links.h"

#include "protocol/text.h"

namespace shoal {
namespace {

constexpr int kMostLinksFollowed = 40;

// The folder that `link` leads to, or nothing.
std::optional<std::string> follow(std::span<const Entry> entries, const Entry& link, int& links_left) {
  if (links_left-- == 0) return std::nullopt;
  std::optional<std::string> at(parent_of(link.path));
  for (const std::string_view name : split(link.link_target, '/')) {
    if (name.empty() || name == ".") continue;
    if (name == "..") {
      at = std::string(parent_of(*at));
      continue;
    }
    at->append(at->empty() ? "" : "/").append(name);
    const auto found = find_entry(entries, *at);
    if (!found || entries[*found].is_file()) return std::nullopt;
    if (!entries[*found].is_directory()) at = follow(entries, entries[*found], links_left);
    if (!at) break;
  }
  return at;
}

}  // namespace

bool leads_to_folder(std::span<const Entry> entries, const Entry& link) {
  int links_left = kMostLinksFollowed;
  return follow(entries, link, links_left).has_value();
}

}  // namespace shoal

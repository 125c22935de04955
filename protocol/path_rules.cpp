#include "protocol/path_rules.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "protocol/error.h"
#include "protocol/limits.h"
#include "protocol/text.h"

namespace shoal {
namespace {

bool is_state_folder(std::string_view name) {
  return name.starts_with('.') && fold_case(name) == kStateFolder;
}

bool is_plain_text(std::string_view path) {
  return !path.empty() && path.size() <= limits::kPathSize && path.find('\0') == path.npos && is_utf8(path);
}

bool is_listed_folder(std::span<const Entry> entries, std::string_view path) {
  const auto found = find_entry(entries, path);
  return found && entries[*found].is_directory();
}

// ".." is followed only out of real folders. Out of a link it could lead anywhere, whereas a path that
// only descends through links stays inside because each of them does.
bool link_stays_inside(std::span<const Entry> entries, const Entry& link) {
  if (!is_plain_text(link.link_target) || link.link_target.starts_with('/')) return false;
  std::string at(parent_of(link.path));
  for (const std::string_view name : split(link.link_target, '/')) {
    if (name.empty() || name == ".") continue;
    if (name == "..") {
      if (!is_listed_folder(entries, at)) return false;
      at = std::string(parent_of(at));
    } else {
      if (is_state_folder(name)) return false;
      if (!at.empty()) at += '/';
      at += name;
    }
  }
  return true;
}

bool is_windows_device(std::string_view name) {
  std::string stem = fold_case(name.substr(0, name.find('.')));
  stem.erase(stem.find_last_not_of(' ') + 1);
  if (stem.starts_with("com") || stem.starts_with("lpt")) {
    const std::string_view port = std::string_view(stem).substr(3);
    return (port.size() == 1 && port[0] >= '1' && port[0] <= '9') || port == "¹" || port == "²" ||
           port == "³";
  }
  return stem == "con" || stem == "prn" || stem == "aux" || stem == "nul" || stem == "conin$" ||
         stem == "conout$";
}

bool is_windows_target(std::string_view target) {
  return std::ranges::all_of(split(target, '/'), [](std::string_view name) {
    return name.empty() || name == "." || name == ".." || is_windows_name(name);
  });
}

// The short alias that NTFS gives a long name, without its number: "longfi~.txt". Empty for a short name.
std::string short_alias(std::string_view name) {
  const size_t dot = std::min(name.rfind('.'), name.size());
  std::string stem = fold_case(name.substr(0, dot));
  const std::string extension = fold_case(name.substr(dot));
  const bool was_odd = std::erase_if(stem, [](char letter) { return letter == ' ' || letter == '.'; }) > 0;
  if (!was_odd && stem.size() <= 8 && extension.size() <= 4) return {};
  return stem.substr(0, 6) + "~" + extension.substr(0, 4);
}

// Whether opening `entry` may open a neighbour with a long name instead.
bool is_alias_of_another(std::span<const Entry> entries, const Entry& entry,
                         std::unordered_set<std::string>& aliases) {
  const std::string_view name = name_of(entry.path);
  const size_t tilde = name.find('~');
  if (tilde > 6 || tilde + 1 == name.size() || name[tilde + 1] < '1' || name[tilde + 1] > '9') return false;
  const auto beside = [](const Entry& other, std::string_view alias) {
    return fmt::format("{}/{}", parent_of(other.path), alias);
  };
  if (aliases.empty()) {
    for (const Entry& other : entries) aliases.insert(beside(other, short_alias(name_of(other.path))));
  }
  return aliases.contains(beside(entry, fold_case(std::string(name).erase(tilde + 1, 1))));
}

}  // namespace

bool is_safe_path(std::string_view path) {
  if (!is_plain_text(path)) return false;
  const std::vector<std::string_view> names = split(path, '/');
  return names.size() <= limits::kPathDepth && !is_state_folder(names.front()) &&
         std::ranges::none_of(names, [](std::string_view name) {
           return name.empty() || name == "." || name == ".." || name.size() > limits::kPathComponentSize;
         });
}

std::optional<std::string> find_unsafe_entry(std::span<const Entry> entries) {
  const auto problem = [](const Entry& entry, std::string_view clause) {
    return fmt::format("'{}' {}", printable(entry.path.substr(0, limits::kPathSize)), clause);
  };
  for (size_t i = 0; i < entries.size(); ++i) {
    const Entry& entry = entries[i];
    if (!is_safe_path(entry.path)) {
      return problem(entry, fmt::format("is not a UTF-8 path inside the game's folder and outside {}, of at "
                                        "most {} bytes and {} levels",
                                        kStateFolder, limits::kPathSize, limits::kPathDepth));
    }
    if (i > 0 && entries[i - 1].path >= entry.path) return problem(entry, "is listed twice or out of order");
    const std::string_view parent = parent_of(entry.path);
    const bool known_parent = parent.empty() || (i > 0 && parent == parent_of(entries[i - 1].path));
    if (!known_parent && !is_listed_folder(entries.first(i), parent)) {
      return problem(entry, "lies below something that is not a folder of the release");
    }
  }
  for (const Entry& entry : entries) {
    if (entry.type == EntryType::link && !link_stays_inside(entries, entry)) {
      return problem(entry,
                     fmt::format("is a link to '{}', which is not a relative path inside the game's folder",
                                 printable(entry.link_target.substr(0, limits::kPathSize))));
    }
  }
  return std::nullopt;
}

bool is_windows_name(std::string_view name) {
  return !name.empty() && name.find_first_of("<>:\"/\\|?*") == name.npos && !name.ends_with('.') &&
         !name.ends_with(' ') &&
         std::ranges::none_of(as_bytes(name), [](uint8_t byte) { return byte < 0x20; }) &&
         !is_windows_device(name) &&
         !fold_case(name).starts_with("shoal~");  // the state folder's short alias
}

std::vector<std::string> find_windows_problems(std::span<const Entry> entries) {
  std::vector<std::string> problems;
  std::unordered_set<std::string> aliases;
  for (const Entry& entry : entries) {
    if (!is_windows_name(name_of(entry.path)) || !is_windows_target(entry.link_target) ||
        is_alias_of_another(entries, entry, aliases)) {
      problems.push_back(fmt::format("'{}' is a name that Windows cannot hold", printable(entry.path)));
    }
  }
  return problems;
}

std::vector<std::string> find_case_collisions(std::span<const Entry> entries) {
  std::vector<std::string> problems;
  std::unordered_map<std::string, const Entry*> seen;
  for (const Entry& entry : entries) {
    const auto [first, is_new] = seen.emplace(fold_case(entry.path), &entry);
    if (!is_new) {
      problems.push_back(fmt::format("'{}' and '{}' are one name on Windows and macOS",
                                     printable(first->second->path), printable(entry.path)));
    }
  }
  return problems;
}

}  // namespace shoal

// The TOML files that people type: flat tables of text, lists and numbers.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace shoal {

// Immutable once made. Every call throws `usage` for a mistake, naming its line.
class SettingsFile {
 public:
  // Keys match in any letter case. One that is not in `known_keys` is refused, with a suggestion.
  SettingsFile(std::string_view toml, std::span<const std::string_view> known_keys);

  bool has(const std::string& key) const { return values_.contains(key); }
  std::optional<std::string> text(const std::string& key) const;
  std::optional<int64_t> number(const std::string& key) const;
  // A lone string counts as a list of one, and an absent key as an empty list.
  std::vector<std::string> list(const std::string& key) const;

 private:
  struct Value {
    size_t line = 0;
    std::optional<int64_t> number;
    std::vector<std::string> texts;
  };

  std::map<std::string, Value> values_;
};

// `text` as a TOML string, quotes included.
std::string toml_string(std::string_view text);

}  // namespace shoal

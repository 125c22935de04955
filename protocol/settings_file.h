// The TOML files that people type: tables of text, lists, numbers and switches.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "protocol/error.h"

namespace shoal {

// A table that a file may hold any number of times, as [[name]].
struct SettingsSection {
  std::string_view name;
  std::span<const std::string_view> known_keys;
};

// Immutable once made. Every call throws `usage` for a mistake, naming its line.
class SettingsFile {
 public:
  // Keys match in any letter case. One that is not in `known_keys` is refused, with a suggestion.
  SettingsFile(std::string_view toml, std::span<const std::string_view> known_keys,
               SettingsSection section = {});

  bool has(const std::string& key) const { return values_.contains(key); }
  std::optional<std::string> text(const std::string& key) const;
  std::optional<int64_t> number(const std::string& key) const;
  std::optional<bool> flag(const std::string& key) const;
  // A lone string counts as a list of one, and an absent key as an empty list.
  std::vector<std::string> list(const std::string& key) const;

  const std::vector<SettingsFile>& sections() const { return sections_; }

  // Runs `action`, and adds to any Error the key's line or, if the key is absent, the section's.
  template <typename Action>
  auto blame(const std::string& key, const Action& action) const {
    try {
      return action();
    } catch (const Error& error) {
      fail(error.code(), "line {}: {}", has(key) ? values_.at(key).line : line_, error.what());
    }
  }

 private:
  class Reader;
  SettingsFile() = default;

  struct Value {
    size_t line = 0;
    std::optional<int64_t> number;
    std::optional<bool> flag;
    std::vector<std::string> texts;
  };

  size_t line_ = 1;
  std::map<std::string, Value> values_;
  std::vector<SettingsFile> sections_;
};

// `text` as a TOML string, quotes included.
std::string toml_string(std::string_view text);

}  // namespace shoal

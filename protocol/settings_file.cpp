#include "protocol/settings_file.h"

#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "protocol/error.h"
#include "protocol/text.h"

namespace shoal {
namespace {

toml::table parse_table(std::string_view text) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    const bool about_escape = error.description().find("escape") != std::string_view::npos;
    fail(ErrorCode::usage, "line {}: {}{}", error.source().begin.line, error.description(),
         about_escape ? "; write paths with / or in 'single quotes'" : "");
  }
}

std::string text_of(const toml::node& node, const std::string& key) {
  if (const auto* text = node.as_string()) return text->get();
  fail(ErrorCode::usage, "line {}: '{}' takes text in quotes, or a [list] of such", node.source().begin.line,
       key);
}

using Keys = std::span<const std::string_view>;

bool contains(Keys keys, std::string_view key) {
  return std::ranges::find(keys, key) != keys.end();
}

std::string suggest(const std::string& key, Keys known_keys) {
  const std::string_view closest = closest_word(key, known_keys);
  if (!closest.empty()) return fmt::format("did you mean '{}'?", closest);
  std::string known;
  for (const std::string_view name : known_keys)
    known += fmt::format("{}{}", known.empty() ? "" : ", ", name);
  return "the keys are " + known;
}

}  // namespace

class SettingsFile::Reader {
 public:
  Reader(Keys top_keys, SettingsSection section)
      : top_keys_(top_keys.begin(), top_keys.end()), section_(section) {
    if (!section.name.empty()) top_keys_.push_back(section.name);
  }

  SettingsFile read(const toml::table& table, bool is_top) const {
    SettingsFile file;
    if (!is_top) file.line_ = table.source().begin.line;
    for (const auto& [typed_key, node] : table) {
      const std::string key = fold_case(typed_key.str());
      const size_t line = typed_key.source().begin.line;
      check_key(key, line, is_top);
      if (is_top && key == section_.name) {
        read_sections(node, file);
      } else if (!file.values_.emplace(key, read_value(node, key, line)).second) {
        fail(ErrorCode::usage, "line {}: '{}' is set twice; keep one", line, key);
      }
    }
    return file;
  }

 private:
  void check_key(const std::string& key, size_t line, bool is_top) const {
    const Keys own_keys = is_top ? top_keys_ : section_.known_keys;
    if (contains(own_keys, key)) return;
    if (key != section_.name && contains(is_top ? section_.known_keys : top_keys_, key)) {
      fail(ErrorCode::usage, "line {}: '{}' belongs {} [[{}]] line; move it there", line, key,
           is_top ? "below a" : "above the first", section_.name);
    }
    fail(ErrorCode::usage, "line {}: unknown key '{}'; {}", line, key, suggest(key, own_keys));
  }

  void read_sections(const toml::node& node, SettingsFile& file) const {
    if (const auto* table = node.as_table()) {
      file.sections_.push_back(read(*table, false));
    } else if (const auto* array = node.as_array()) {
      for (const toml::node& item : *array) read_sections(item, file);
    } else {
      fail(ErrorCode::usage, "line {0}: '{1}' is a section; write [[{1}]], and its keys on the lines below",
           node.source().begin.line, section_.name);
    }
  }

  static Value read_value(const toml::node& node, const std::string& key, size_t line) {
    Value value{.line = line};
    if (const auto* number = node.as_integer()) {
      value.number = number->get();
    } else if (const auto* flag = node.as_boolean()) {
      value.flag = flag->get();
    } else if (const auto* array = node.as_array()) {
      for (const toml::node& item : *array) value.texts.push_back(text_of(item, key));
    } else if (!node.is_floating_point()) {
      value.texts.push_back(text_of(node, key));
    } else {
      fail(ErrorCode::usage, "line {}: '{}' takes no fraction; write a whole number, or text in quotes", line,
           key);
    }
    return value;
  }

  std::vector<std::string_view> top_keys_;
  SettingsSection section_;
};

SettingsFile::SettingsFile(std::string_view toml, Keys known_keys, SettingsSection section)
    : SettingsFile(Reader(known_keys, section).read(parse_table(toml), true)) {}

std::optional<std::string> SettingsFile::text(const std::string& key) const {
  if (!values_.contains(key)) return std::nullopt;
  const Value& value = values_.at(key);
  if (value.texts.size() != 1)
    fail(ErrorCode::usage, "line {}: '{}' takes one text in quotes", value.line, key);
  return value.texts.front();
}

std::optional<int64_t> SettingsFile::number(const std::string& key) const {
  if (!values_.contains(key)) return std::nullopt;
  const Value& value = values_.at(key);
  if (!value.number) fail(ErrorCode::usage, "line {}: '{}' takes a whole number", value.line, key);
  return value.number;
}

std::optional<bool> SettingsFile::flag(const std::string& key) const {
  if (!values_.contains(key)) return std::nullopt;
  const Value& value = values_.at(key);
  if (!value.flag)
    fail(ErrorCode::usage, "line {}: '{}' takes true or false, without quotes", value.line, key);
  return value.flag;
}

std::vector<std::string> SettingsFile::list(const std::string& key) const {
  if (!values_.contains(key)) return {};
  const Value& value = values_.at(key);
  if (value.number || value.flag)
    fail(ErrorCode::usage, "line {}: '{}' takes a [list] of texts in quotes", value.line, key);
  return value.texts;
}

std::string toml_string(std::string_view text) {
  std::ostringstream out;
  out << toml::toml_formatter(
      toml::value<std::string>(std::string(text)),
      toml::format_flags::allow_multi_line_strings | toml::format_flags::allow_unicode_strings);
  return out.str();
}

}  // namespace shoal

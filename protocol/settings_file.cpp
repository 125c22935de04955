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

}  // namespace

SettingsFile::SettingsFile(std::string_view toml, std::span<const std::string_view> known_keys) {
  const toml::table table = parse_table(toml);
  for (const auto& [typed_key, node] : table) {
    const std::string key = fold_case(typed_key.str());
    Value value{.line = typed_key.source().begin.line};
    if (std::ranges::find(known_keys, key) == known_keys.end()) {
      std::string known;
      for (const std::string_view name : known_keys)
        known += fmt::format("{}{}", known.empty() ? "" : ", ", name);
      const std::string_view closest = closest_word(key, known_keys);
      fail(ErrorCode::usage, "line {}: unknown key '{}'; {}", value.line, key,
           closest.empty() ? "the keys are " + known : fmt::format("did you mean '{}'?", closest));
    }
    if (const auto* number = node.as_integer()) {
      value.number = number->get();
    } else if (const auto* array = node.as_array()) {
      for (const toml::node& item : *array) value.texts.push_back(text_of(item, key));
    } else {
      value.texts.push_back(text_of(node, key));
    }
    if (!values_.emplace(key, value).second)
      fail(ErrorCode::usage, "line {}: '{}' is set twice; keep one", value.line, key);
  }
}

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

std::vector<std::string> SettingsFile::list(const std::string& key) const {
  if (!values_.contains(key)) return {};
  const Value& value = values_.at(key);
  if (value.number)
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

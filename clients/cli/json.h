// What every command's --json shares. The header is heavy, so few files include it.
#pragma once

#include <nlohmann/json.hpp>

namespace shoal::cli {

using Json = nlohmann::ordered_json;

// The line that ends standard output.
inline std::string json_line(const Json& fields, bool ok = true) {
  Json line{{"ok", ok}};
  line.update(fields);
  return line.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

inline Json or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

}  // namespace shoal::cli

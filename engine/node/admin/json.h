// The admin API's JSON. The header is heavy, so few files include it.
#pragma once

#include <nlohmann/json.hpp>

namespace shoal::admin {

using Json = nlohmann::ordered_json;

inline std::string to_text(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace shoal::admin

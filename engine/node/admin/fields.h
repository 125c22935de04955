// The JSON object that describes a change.
#pragma once

#include <algorithm>

#include "engine/node/admin/json.h"
#include "protocol/error.h"
#include "protocol/text.h"

namespace shoal::admin {

// Immutable. Every call throws `usage` for a mistake. A field that is absent reads as empty or false.
class Fields {
 public:
  // An unknown field is refused, or a mistyped "version" would purge a whole title.
  Fields(std::string_view text, std::initializer_list<std::string_view> known) {
    const auto limit_depth = [](int depth, auto /*event*/, auto& /*value*/) {
      if (depth > 2) fail(ErrorCode::usage, "the request is nested too deeply; send one flat JSON object");
      return true;
    };
    // Unlike the ordered kind, this one takes many keys in little time.
    object_ = nlohmann::json::parse(text, limit_depth, false);
    if (!object_.is_object()) fail(ErrorCode::usage, "the request is not a JSON object; send one");
    for (const auto& [name, value] : object_.items()) {
      if (std::ranges::count(known, name) == 0)
        fail(ErrorCode::usage, "this request has no field '{:.64}'; leave it out", printable(name));
    }
  }

  std::string text(const char* name) const { return read<std::string>(name, "a string"); }
  bool flag(const char* name) const { return read<bool>(name, "true or false"); }
  std::vector<std::string> list(const char* name) const {
    return read<std::vector<std::string>>(name, "a list of strings");
  }

 private:
  template <typename Value>
  Value read(const char* name, std::string_view kind) const {
    try {
      return object_.value(name, Value{});
    } catch (const nlohmann::json::type_error&) {
      fail(ErrorCode::usage, "the field '{}' takes {}", name, kind);
    }
  }

  nlohmann::json object_;
};

}  // namespace shoal::admin

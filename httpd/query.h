// The parameters of a query string, or of a form's body. All functions are pure.
#pragma once

#include <optional>

#include "protocol/bytes.h"

namespace shoal::httpd {

// Views into a query, with their escapes.
struct Parameter {
  std::string_view name;
  std::string_view value;
};

// Removes the first parameter from `query` and returns it.
Parameter take_parameter(std::string_view& query);

// Writes the bytes that `escaped` stands for, with `+` as a space, and returns their count.
// Returns nothing if an escape is malformed or `to` is too small.
std::optional<size_t> percent_decode(std::string_view escaped, MutableBytes to);

// The decoded values of all parameters called `name`, in order. They may hold any byte.
// Malformed ones are left out.
std::vector<std::string> query_values(std::string_view query, std::string_view name);

// The first of query_values().
std::optional<std::string> query_value(std::string_view query, std::string_view name);

}  // namespace shoal::httpd

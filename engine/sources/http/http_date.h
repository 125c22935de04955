#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace shoal {

// Reads "Sun, 06 Nov 1994 08:49:37 GMT" as seconds since 1970. Pure.
std::optional<int64_t> parse_http_date(const std::string& text);

}  // namespace shoal

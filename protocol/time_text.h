// Times and durations as people read and type them. All functions are pure.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace shoal {

// "2030-01-31T23:59:00Z", from seconds since 1970. Times beyond the years 1970 to 9999 show as the nearest.
std::string format_time(int64_t seconds);

// Reads "90s", "30m", "12h", "7d", "2w" or "7 days" as seconds, up to ten years. A bare "0" needs no unit.
// Throws `usage`.
uint32_t parse_duration(std::string_view text);

}  // namespace shoal

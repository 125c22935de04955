#include "engine/sources/http/http_date.h"

#include <chrono>
#include <iomanip>
#include <sstream>

namespace shoal {

std::optional<int64_t> parse_http_date(const std::string& text) {
  std::istringstream stream(text);
  stream.imbue(std::locale::classic());
  std::tm time{};
  if (!(stream >> std::get_time(&time, "%a, %d %b %Y %H:%M:%S GMT"))) return std::nullopt;
  const std::chrono::sys_days day = std::chrono::year(time.tm_year + 1900) / (time.tm_mon + 1) / time.tm_mday;
  return std::chrono::sys_seconds(day).time_since_epoch().count() + time.tm_hour * 3600 + time.tm_min * 60 +
         time.tm_sec;
}

}  // namespace shoal

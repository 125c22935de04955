#include "protocol/time_text.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "protocol/error.h"
#include "protocol/parse_integer.h"
#include "protocol/text.h"

namespace shoal {
namespace {

constexpr uint32_t kDay = 24 * 60 * 60;
constexpr uint32_t kLongest = 3660 * kDay;
constexpr int64_t kEndOfYear9999 = 253'402'300'799;

constexpr std::array<std::pair<std::string_view, uint32_t>, 5> kUnits{
    {{"seconds", 1}, {"minutes", 60}, {"hours", 60 * 60}, {"days", kDay}, {"weeks", 7 * kDay}}};

}  // namespace

std::string format_time(int64_t seconds) {
  seconds = std::clamp<int64_t>(seconds, 0, kEndOfYear9999);
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(seconds / kDay))};
  return fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}Z", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     seconds % kDay / 3600, seconds % 3600 / 60, seconds % 60);
}

uint32_t parse_duration(std::string_view text) {
  const std::string typed = fold_case(printable(trimmed(text)));
  if (typed == "0") return 0;
  const size_t digits = std::min(typed.find_first_not_of("0123456789"), typed.size());
  const auto count = parse_integer<uint32_t>(std::string_view(typed).substr(0, digits));
  const std::string_view unit = trimmed(std::string_view(typed).substr(digits));
  for (const auto& [name, seconds] : kUnits) {
    if (count && !unit.empty() && name.starts_with(unit) && *count <= kLongest / seconds)
      return *count * seconds;
  }
  fail(ErrorCode::usage, "'{}' is not a duration of up to ten years; give one like 90s, 30m, 12h or 7d",
       printable(text));
}

}  // namespace shoal

#include "engine/doctor/headers.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "engine/sources/http/http_date.h"
#include "engine/sources/url.h"
#include "protocol/parse_integer.h"
#include "protocol/text.h"
#include "protocol/time_text.h"

namespace shoal::doctor {
namespace {

constexpr int64_t kClockTolerance = 120;
constexpr std::array<std::string_view, 3> kCacheHeaders{"cache-control", "cdn-cache-control",
                                                        "surrogate-control"};

// HTTP lets a count that is too large stand for 2^31.
std::optional<int64_t> parse_seconds(std::string_view text) {
  if (text.size() > 2 && text.starts_with('"') && text.ends_with('"')) text = text.substr(1, text.size() - 2);
  if (text.empty() || text.find_first_not_of("0123456789") != text.npos) return std::nullopt;
  return parse_integer<int32_t>(text).value_or(INT32_MAX);
}

// A CDN obeys s-maxage before max-age, and may add a grace period to either.
std::optional<int64_t> lifetime_in(const std::string& directives) {
  std::optional<int64_t> any, shared;
  int64_t grace = 0;
  for (const std::string_view piece : split(directives, ',')) {
    const std::string_view directive = trimmed(piece);
    if (directive == "no-cache" || directive == "no-store" || directive == "private") return 0;
    const size_t equals = directive.find('=');
    const std::string_view name = directive.substr(0, equals);
    const std::optional<int64_t> seconds = parse_seconds(directive.substr(equals + 1));
    if (name == "max-age") any = std::max(any, seconds);
    if (name == "s-maxage") shared = std::max(shared, seconds);
    if (name == "stale-while-revalidate") grace = seconds.value_or(0);
  }
  if (!shared && !any) return std::nullopt;
  return shared.value_or(any.value_or(0)) + grace;
}

std::string quote_cache_headers(const HttpHead& head) {
  std::string quoted;
  for (const auto& [name, value] : head.headers) {
    if (name == "expires" || std::ranges::count(kCacheHeaders, name) > 0)
      quoted += fmt::format("{}{}: {}", quoted.empty() ? "" : "; ", name, printable(value.substr(0, 80)));
    if (quoted.size() > 200) break;
  }
  return quoted;
}

}  // namespace

std::optional<int64_t> cache_lifetime(const HttpHead& head) {
  std::optional<int64_t> longest;
  for (const std::string_view name : kCacheHeaders)
    longest = std::max(longest, lifetime_in(ascii_lower(head.header(name))));
  if (longest || head.header("expires").empty()) return longest;
  const auto expires = parse_http_date(head.header("expires"));
  const auto date = parse_http_date(head.header("date"));
  return expires && date ? std::max<int64_t>(*expires - *date, 0) : 0;
}

int64_t age_of(const HttpHead& head) {
  int64_t age = 0;
  const std::string ages = head.header("age");
  for (const std::string_view value : split(ages, ','))
    age = std::max(age, parse_seconds(trimmed(value)).value_or(0));
  return age;
}

void judge_channel_caching(const HttpHead& head, Findings& findings) {
  constexpr const char* kFix = "Send `Cache-Control: no-cache` for channels/ and keys/";
  const std::optional<int64_t> lifetime = cache_lifetime(head);
  if (!lifetime) {
    findings.push_back({kNoCacheControl,
                        "The channel has no Cache-Control, so each cache guesses how long to keep it.",
                        fmt::format("{}.", kFix)});
  } else if (*lifetime > kHarmlessSeconds) {
    findings.push_back({kOverCachedChannel,
                        fmt::format("Caches may keep the channel for {} ({}), so a release or a rollback may "
                                    "take that long to reach players.",
                                    format_seconds(*lifetime), quote_cache_headers(head)),
                        fmt::format("{}, and then purge them from the CDN.", kFix)});
  }
}

void judge_absence_caching(const HttpHead& head, std::string_view what, Findings& findings) {
  const int64_t lifetime = cache_lifetime(head).value_or(0);
  if (lifetime <= kHarmlessSeconds) return;
  findings.push_back(
      {kCachedAbsence,
       fmt::format(
           "Caches may keep the {} for {} for {} ({}), so one that is asked for too early stays missing.",
           head.status, what, format_seconds(lifetime), quote_cache_headers(head)),
       "Send `Cache-Control: no-cache` with every error."});
}

void judge_object_caching(const HttpHead& head, Findings& findings) {
  if (cache_lifetime(head).value_or(0) > kHarmlessSeconds) return;
  findings.push_back({kUncachedObjects,
                      "Objects never change, but their headers do not let caches keep them.",
                      "Send `Cache-Control: public, max-age=31536000, immutable` for objects/."});
}

void judge_clock(const HttpHead& head, int64_t now, Findings& findings) {
  const std::optional<int64_t> date = parse_http_date(head.header("date"));
  if (!date) return;
  // Some caches pass on the origin's date, and others send their own.
  const int64_t lead = now - std::clamp(now, *date, *date + age_of(head));
  if (std::abs(lead) <= kClockTolerance) return;
  findings.push_back({kClockOff,
                      fmt::format("This machine's clock ({}) is {} {} the server's ({}), which upsets "
                                  "expiry, certificates and signed URLs.",
                                  format_time(now), format_seconds(std::abs(lead)),
                                  lead > 0 ? "ahead of" : "behind", format_time(*date)),
                      "Set whichever clock is wrong from NTP."});
}

std::string format_seconds(int64_t seconds) {
  constexpr std::array<std::pair<int64_t, std::string_view>, 3> kUnits{
      {{86'400, "days"}, {3'600, "hours"}, {60, "minutes"}}};
  for (const auto& [size, name] : kUnits) {
    if (seconds >= 2 * size) return fmt::format("{} {}", (seconds + size / 2) / size, name);
  }
  return fmt::format("{} second{}", seconds, seconds == 1 ? "" : "s");
}

}  // namespace shoal::doctor

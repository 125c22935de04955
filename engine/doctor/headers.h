// What a reply's headers say about caches and clocks. All functions are pure, add what they find, and take
// times in seconds since 1970.
#pragma once

#include <optional>

#include "engine/doctor/finding.h"
#include "engine/sources/http/transport.h"

namespace shoal::doctor {

// How many seconds the most lenient cache may reuse the reply, or nothing if no header says.
std::optional<int64_t> cache_lifetime(const HttpHead& head);

// The seconds for which a cache says that it has held the reply.
int64_t age_of(const HttpHead& head);

// A cache may keep a channel, or the absence of a file, for this long before players notice.
inline constexpr int64_t kHarmlessSeconds = 60;

void judge_channel_caching(const HttpHead& head, Findings& findings);
void judge_absence_caching(const HttpHead& head, std::string_view what, Findings& findings);
void judge_object_caching(const HttpHead& head, Findings& findings);
void judge_clock(const HttpHead& head, int64_t now, Findings& findings);

// "45 seconds", "3 hours".
std::string format_seconds(int64_t seconds);

}  // namespace shoal::doctor

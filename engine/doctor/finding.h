// One thing that is wrong with a source or an install. docs/doctor.md explains each kind.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace shoal::doctor {

// What a finding means for players, the worst first.
enum class Harm { untrusted, unavailable, damaged, no_release, misconfigured, none };

struct Kind {
  std::string_view name;
  Harm harm;
};

inline constexpr Kind kWrongKey{"wrong_key", Harm::untrusted};
inline constexpr Kind kBadSignature{"bad_signature", Harm::untrusted};
inline constexpr Kind kExpiredChannel{"expired_channel", Harm::untrusted};
inline constexpr Kind kUnreachable{"unreachable", Harm::unavailable};
inline constexpr Kind kNoRepository{"no_repository", Harm::unavailable};
inline constexpr Kind kMissingObjects{"missing_objects", Harm::damaged};
inline constexpr Kind kDamagedObjects{"damaged_objects", Harm::damaged};
inline constexpr Kind kWrongRanges{"wrong_ranges", Harm::damaged};
inline constexpr Kind kChangedFiles{"changed_files", Harm::damaged};
inline constexpr Kind kNoFittingRelease{"no_fitting_release", Harm::no_release};
inline constexpr Kind kNoChannel{"no_channel", Harm::no_release};
inline constexpr Kind kVersionAbsent{"version_absent", Harm::no_release};
inline constexpr Kind kStaleChannel{"stale_channel", Harm::misconfigured};
inline constexpr Kind kOverCachedChannel{"over_cached_channel", Harm::misconfigured};
inline constexpr Kind kCachedAbsence{"cached_absence", Harm::misconfigured};
inline constexpr Kind kMirrorsDisagree{"mirrors_disagree", Harm::misconfigured};
inline constexpr Kind kRangesIgnored{"ranges_ignored", Harm::misconfigured};
inline constexpr Kind kRecompression{"recompression", Harm::misconfigured};
inline constexpr Kind kClockOff{"clock_off", Harm::misconfigured};
inline constexpr Kind kPinned{"pinned", Harm::misconfigured};
inline constexpr Kind kUpdatePending{"update_pending", Harm::misconfigured};
inline constexpr Kind kPassedOver{"passed_over", Harm::none};
inline constexpr Kind kLocked{"locked", Harm::none};
inline constexpr Kind kBusy{"busy", Harm::none};
inline constexpr Kind kNoCacheControl{"no_cache_control", Harm::none};
inline constexpr Kind kUncachedObjects{"uncached_objects", Harm::none};
inline constexpr Kind kExpiresSoon{"expires_soon", Harm::none};

struct Finding {
  Kind kind;
  std::string problem;  // a sentence, which may quote a server
  std::string fix;
  std::vector<std::string> paths;  // in the repository
};

using Findings = std::vector<Finding>;

}  // namespace shoal::doctor

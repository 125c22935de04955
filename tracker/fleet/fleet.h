// What clients have reported. It lives in memory only, keeps no address, and has a fixed greatest size.
#pragma once

#include <memory>
#include <mutex>

#include "tracker/fleet/roster.h"
#include "tracker/settings.h"

namespace shoal::tracker {

enum class ReportRefusal : size_t { malformed, not_allowed, too_fast };
inline constexpr std::array<std::string_view, 3> kReportRefusalNames{"malformed", "not_allowed", "too_fast"};

struct FleetFigures {
  std::vector<Row<Tally>> releases;    // by title and version
  std::vector<Row<Tally>> devices;     // by title, platform and network
  std::vector<Row<uint64_t>> mirrors;  // bytes, by title and host
  std::vector<Row<uint64_t>> files;    // failures, by title, version and path
  std::array<uint64_t, kReportRefusalNames.size()> refusals{};
};

// Thread-safe. Callers say what time it is.
class Fleet {
 public:
  static constexpr size_t kMostReleases = 256;
  static constexpr size_t kMostDeviceKinds = 128;
  static constexpr size_t kMostMirrors = 128;
  static constexpr size_t kMostFiles = 512;

  explicit Fleet(const Settings& settings);
  ~Fleet();

  // From now on, other titles are refused, and other versions of these count as "(other)".
  void allow_only(VersionsByTitle versions);

  // Counts all the reports in a request's body, or none.
  std::optional<ReportRefusal> receive(ByteView body, const Address& sender, Clock::time_point now);

  FleetFigures figures(Span span, Clock::time_point now) const;

 private:
  struct Tables;

  std::optional<ReportRefusal> admit(std::span<HealthReport> reports) const;
  void count(const HealthReport& report, const Address& sender, Clock::time_point now);

  const Settings settings_;
  mutable std::mutex mutex_;
  std::unique_ptr<Tables> tables_;  // null until a report comes, since most trackers get none
  std::optional<VersionsByTitle> allowed_;
  std::array<uint64_t, kReportRefusalNames.size()> refusals_{};
};

}  // namespace shoal::tracker

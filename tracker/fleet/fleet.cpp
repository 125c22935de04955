#include "tracker/fleet/fleet.h"

#include "tracker/address_limits.h"

namespace shoal::tracker {
namespace {

// To Prometheus, an empty label is no label.
std::string label(const std::string& text) {
  return text.empty() ? "(unknown)" : text;
}

}  // namespace

struct Fleet::Tables {
  // Reports have limits of their own, so that they never use up a hall's announces.
  explicit Tables(const Settings& settings) : limits({.requests_per_second = settings.reports_per_second}) {}

  AddressLimits limits;
  Votes votes;
  Roster<Tally> releases{"release", kMostReleases, votes};
  Roster<Tally> devices{"device", kMostDeviceKinds, votes};
  Roster<uint64_t> mirrors{"mirror", kMostMirrors, votes};
  Roster<uint64_t> files{"file", kMostFiles, votes};
};

Fleet::Fleet(const Settings& settings) : settings_(settings) {}

Fleet::~Fleet() = default;

void Fleet::allow_only(VersionsByTitle versions) {
  const std::lock_guard lock(mutex_);
  allowed_ = std::move(versions);
}

std::optional<ReportRefusal> Fleet::receive(ByteView body, const Address& sender, Clock::time_point now) {
  std::vector<HealthReport> reports;
  catch_error(ErrorCode::damaged, [&] { reports = decode_health_reports(body); });

  const std::lock_guard lock(mutex_);
  if (!tables_) tables_ = std::make_unique<Tables>(settings_);
  const auto refusal = tables_->limits.count_request(sender, now) ? admit(reports) : ReportRefusal::too_fast;
  if (refusal) {
    ++refusals_[static_cast<size_t>(*refusal)];
    return refusal;
  }
  for (const HealthReport& report : reports) count(report, sender, now);
  return std::nullopt;
}

std::optional<ReportRefusal> Fleet::admit(std::span<HealthReport> reports) const {
  if (reports.empty()) return ReportRefusal::malformed;
  if (!allowed_) return std::nullopt;
  for (HealthReport& report : reports) {
    // A first install that trusts a bare key may fail before it learns its title.
    const auto title = allowed_->find(report.title);
    if (title == allowed_->end() && !report.title.empty()) return ReportRefusal::not_allowed;
    const bool is_listed = title != allowed_->end() && title->second.contains(report.version);
    if (!is_listed && !report.version.empty()) report.version = kOther;
  }
  return std::nullopt;
}

void Fleet::count(const HealthReport& report, const Address& sender, Clock::time_point now) {
  const std::string title = label(report.title);
  const std::string version = label(report.version);
  // The row of all that has no place must be the only one with its title and version.
  const std::string rest(title == kOther ? kOther : "");
  const Tally tally = Tally::of(report);
  tables_->releases.add({title, version, rest}, tally, sender, now);
  tables_->devices.add({title, label(report.platform), label(report.network)}, tally, sender, now);
  for (const HealthReport::Mirror& mirror : report.mirrors)
    tables_->mirrors.add({title, mirror.host, rest}, mirror.bytes, sender, now);
  if (!report.error) return;
  for (const std::string& file : report.files) tables_->files.add({title, version, file}, 1, sender, now);
}

FleetFigures Fleet::figures(Span span, Clock::time_point now) const {
  const std::lock_guard lock(mutex_);
  if (!tables_) return {};
  return {tables_->releases.rows(span, now), tables_->devices.rows(span, now),
          tables_->mirrors.rows(span, now), tables_->files.rows(span, now), refusals_};
}

}  // namespace shoal::tracker

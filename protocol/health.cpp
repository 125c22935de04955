#include "protocol/health.h"

#include <algorithm>

#include "protocol/health.pb.h"
#include "protocol/names.h"
#include "protocol/text.h"
#include "protocol/wire.h"

namespace shoal {
namespace {

constexpr std::string_view kWhat = "health report";

bool is_line(std::string_view text, size_t max_size) {
  return !text.empty() && text.size() <= max_size && printable(text) == text;
}

void to_wire(const HealthReport& report, wire::HealthReport* message) {
  message->set_event(static_cast<uint32_t>(report.event));
  if (report.error) message->set_error(static_cast<uint32_t>(*report.error));
  message->set_title(report.title);
  message->set_version(report.version);
  message->set_platform(report.platform);
  message->set_network(report.network);
  const auto [origin, node, peers, reused] = report.bytes;
  message->set_bytes_from_origin(origin);
  message->set_bytes_from_node(node);
  message->set_bytes_from_peers(peers);
  message->set_bytes_reused(reused);
  for (const HealthReport::Mirror& mirror : report.mirrors) {
    wire::HealthReport::Mirror* const added = message->add_mirrors();
    added->set_host(mirror.host);
    added->set_bytes(mirror.bytes);
  }
  for (const std::string& file : report.files) message->add_files(file);
}

HealthReport from_wire(const wire::HealthReport& message) {
  HealthReport report{.event = static_cast<HealthEvent>(message.event()),
                      .title = message.title(),
                      .version = message.version(),
                      .platform = message.platform(),
                      .network = message.network(),
                      .bytes = {message.bytes_from_origin(), message.bytes_from_node(),
                                message.bytes_from_peers(), message.bytes_reused()},
                      .files = {message.files().begin(), message.files().end()}};
  if (message.error() != 0) report.error = static_cast<ErrorCode>(message.error());
  for (const auto& mirror : message.mirrors()) report.mirrors.push_back({mirror.host(), mirror.bytes()});
  require_valid(is_valid(report), kWhat);
  return report;
}

}  // namespace

bool is_health_tag(std::string_view text) {
  return text.size() <= HealthReport::kTagSize &&
         text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789._-") == text.npos;
}

bool is_valid(const HealthReport& report) {
  const auto is_name = [](const std::string& text) { return text.empty() || is_label(text); };
  const auto is_size = [](uint64_t bytes) { return bytes <= HealthReport::kMostBytes; };
  const auto is_file = [](const std::string& path) { return is_line(path, HealthReport::kFileSize); };
  const auto is_mirror = [&](const HealthReport::Mirror& mirror) {
    return is_line(mirror.host, HealthReport::kHostSize) && is_size(mirror.bytes);
  };
  return static_cast<size_t>(report.event) < kHealthEventNames.size() &&
         (!report.error || (*report.error >= ErrorCode::bug && *report.error <= ErrorCode::waiting)) &&
         is_name(report.title) && is_name(report.version) && is_health_tag(report.platform) &&
         is_health_tag(report.network) && std::ranges::all_of(report.bytes, is_size) &&
         report.mirrors.size() <= HealthReport::kMostMirrors &&
         std::ranges::all_of(report.mirrors, is_mirror) && report.files.size() <= HealthReport::kMostFiles &&
         std::ranges::all_of(report.files, is_file);
}

Bytes encode_health_reports(std::span<const HealthReport> reports) {
  wire::HealthReports message;
  for (const HealthReport& report : reports) to_wire(report, message.add_reports());
  return serialize(message);
}

std::vector<HealthReport> decode_health_reports(ByteView body) {
  require_valid(body.size() <= kHealthBodySize, kWhat);
  const auto message = parse_message<wire::HealthReports>(body, kWhat);
  const size_t count = column_length(kWhat, message.reports());
  require_valid(count > 0 && count <= kMostHealthReports, kWhat);
  std::vector<HealthReport> reports;
  for (const wire::HealthReport& report : message.reports()) reports.push_back(from_wire(report));
  return reports;
}

}  // namespace shoal

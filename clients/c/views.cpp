#include "clients/c/views.h"

#include "clients/c/boundary.h"
#include "store/files.h"

namespace shoal::c {
namespace {

uint32_t count_of(const auto& items) {
  return static_cast<uint32_t>(items.size());
}

static_assert(static_cast<int>(Verdict::update_available) == SHOAL_VERDICT_UPDATE_AVAILABLE &&
              static_cast<int>(Verdict::update_required) == SHOAL_VERDICT_UPDATE_REQUIRED &&
              static_cast<int>(Verdict::app_too_old) == SHOAL_VERDICT_APP_TOO_OLD);

}  // namespace

void write_file(const Resolved& resolved, shoal_file& to) {
  const std::string path = to_utf8(resolved.file);
  if (path.size() >= sizeof to.path)
    fail(ErrorCode::usage, "a file's path is over {} bytes; move the game to a shorter one",
         sizeof to.path - 1);
  to.offset = resolved.extent.offset;
  to.length = resolved.extent.size;
  write_text(path, to.path);
}

View::View(const library::Result& result) {
  std::visit([this](const auto& kind) { this->fill(kind); }, result);
}

const char* const* View::list_of(const std::vector<std::string>& texts) {
  std::vector<const char*>& list = lists_.emplace_back();
  for (const std::string& text : texts) list.push_back(text.c_str());
  list.push_back(nullptr);
  return list.data();
}

template <typename Pairs>
const shoal_pair* View::pairs_of(const Pairs& pairs) {
  std::vector<shoal_pair>& list = pairs_.emplace_back();
  for (const auto& [key, value] : pairs) list.push_back({key.c_str(), value.c_str()});
  return list.data();
}

void View::fill(const SyncReport& report) {
  view_ = shoal_report{.version = report.version.c_str(),
                       .from_version = report.from_version.c_str(),
                       .offered_version = report.offered_version.c_str(),
                       .channel_checked = report.channel_checked,
                       .pinned = report.pinned,
                       .changed = report.changed,
                       .staged = report.staged,
                       .complete = report.complete,
                       .displaced_count = count_of(report.displaced),
                       .displaced = pairs_of(report.displaced),
                       .files_written = report.files_written,
                       .bytes_from_origin = report.bytes_from_origin,
                       .bytes_from_node = report.bytes_from_node,
                       .bytes_from_peers = report.bytes_from_peers,
                       .bytes_reused = report.bytes_reused,
                       .requests = report.requests,
                       .download_planned = report.download_planned,
                       .disk_needed = report.disk_needed,
                       .disk_free = report.disk_free,
                       .locked_version = report.locked_version.c_str(),
                       .preloaded = report.preloaded};
}

void View::fill(const Status& status) {
  for (const GroupStatus& each : status.groups) {
    std::string& tags = tags_.emplace_back();
    for (const std::string& tag : each.group.tags) tags += (tags.empty() ? "" : ",") + tag;
    groups_.push_back({each.group.name.c_str(), tags.c_str(), each.need != Need::none,
                       each.need == Need::required, each.files, each.size, each.files_held, each.size_held});
  }
  view_ = shoal_status{.title = status.title.c_str(),
                       .source = status.source.c_str(),
                       .channel = status.channel.c_str(),
                       .device_id = status.device_id.c_str(),
                       .version = status.version.c_str(),
                       .previous_version = status.previous_version.c_str(),
                       .staged_version = status.staged_version.c_str(),
                       .offered_version = status.offered_version.c_str(),
                       .reason = status.reason.c_str(),
                       .verdict = static_cast<int32_t>(status.verdict),
                       .startable = status.startable,
                       .pinned = status.pinned,
                       .confirmed = status.confirmed,
                       .failures = status.failures,
                       .quarantined_count = count_of(status.quarantined),
                       .meta_count = count_of(status.meta),
                       .offered_meta_count = count_of(status.offered_meta),
                       .group_count = count_of(groups_),
                       .displaced_files = static_cast<uint32_t>(status.displaced_files),
                       .quarantined = list_of(status.quarantined),
                       .meta = pairs_of(status.meta),
                       .offered_meta = pairs_of(status.offered_meta),
                       .groups = groups_.data(),
                       .files = status.files,
                       .bytes = status.size,
                       .displaced_bytes = status.displaced_size,
                       .locked_version = status.locked_version.c_str(),
                       .preloaded = status.preloaded};
}

void View::fill(const VerifyReport& report) {
  view_ = shoal_damage{report.version.c_str(),
                       list_of(report.missing),
                       list_of(report.changed),
                       count_of(report.missing),
                       count_of(report.changed),
                       report.files,
                       report.size};
}

void View::fill(const std::shared_ptr<const library::Reloaded>& reloaded) {
  const Reload& reload = reloaded->reload;
  view_ = shoal_reload{reload.from_version.c_str(),
                       reload.version.c_str(),
                       list_of(reload.changed_paths),
                       pairs_of(reloaded->meta),
                       count_of(reload.changed_paths),
                       count_of(reloaded->meta),
                       reload.fell_back};
}

void View::fill(const Resolved& resolved) {
  write_file(resolved, view_.emplace<shoal_file>());
}

}  // namespace shoal::c

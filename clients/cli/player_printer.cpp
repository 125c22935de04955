#include "clients/cli/player_printer.h"

#include "clients/cli/json.h"
#include "clients/cli/printer.h"

namespace shoal::cli {
namespace {

Json to_json(const std::vector<Displacement>& displaced) {
  Json list = Json::array();
  for (const auto& [path, moved_to] : displaced) list.push_back({{"path", path}, {"moved_to", moved_to}});
  return list;
}

std::string to_text(const std::vector<Displacement>& displaced) {
  std::vector<std::string> lines;
  lines.reserve(displaced.size());
  for (const auto& [path, moved_to] : displaced) lines.push_back(fmt::format("{} is now {}", path, moved_to));
  return listing(lines, "displaced: ");
}

std::string downloads(const SyncReport& report) {
  std::string text = format_size(report.bytes_from_origin);
  if (report.bytes_from_node + report.bytes_from_peers > 0) text += " from the origin";
  if (report.bytes_from_node > 0)
    text += fmt::format(" and {} from the node", format_size(report.bytes_from_node));
  if (report.bytes_from_peers > 0)
    text += fmt::format(" and {} from peers", format_size(report.bytes_from_peers));
  return text;
}

std::string consent_request(const SyncReport& report) {
  return fmt::format("Version {} needs a download of {}, which is over --max-download; raise that to go on.",
                     report.awaits_key ? report.locked_version : report.version,
                     format_size(report.download_planned));
}

std::string lock_notice(const Arguments& arguments, const SyncReport& report) {
  const std::string locked = fmt::format("Version {} is locked", report.locked_version);
  if (report.preloaded) return locked + ", and preloaded; `shoal update` installs it once it is unlocked.";
  if (!arguments.dry_run) return locked + ", and not preloaded yet; `shoal update` preloads it.";
  return fmt::format("{}; with its preload, this would download {}.", locked,
                     format_size(report.download_planned));
}

std::string_view name_of(Verdict verdict) {
  constexpr std::array<std::string_view, 4> kNames{"current", "update available", "update required",
                                                   "app too old"};
  return kNames.at(static_cast<size_t>(verdict));
}

std::string_view name_of(const GroupStatus& group) {
  if (group.need == Need::none) return "not chosen";
  return group.files_held < group.files ? "to come" : group.need == Need::required ? "required" : "installed";
}

Json to_json(const std::vector<GroupStatus>& groups) {
  Json list = Json::array();
  for (const GroupStatus& status : groups) {
    Json needs = Json::array();
    for (const uint32_t needed : status.group.needs) needs.push_back(groups[needed].group.name);
    list.push_back({{"name", status.group.name},
                    {"tags", status.group.tags},
                    {"needs", needs},
                    {"chosen", status.need != Need::none},
                    {"required", status.need == Need::required},
                    {"files", status.files},
                    {"size", status.size},
                    {"files_held", status.files_held},
                    {"size_held", status.size_held}});
  }
  return list;
}

std::string to_text(const GroupStatus& status) {
  std::string text =
      fmt::format("{:<16} {:<10} {:>9}", status.group.name, name_of(status), format_size(status.size));
  for (const std::string& tag : status.group.tags) text += "  " + tag;
  return text;
}

std::string headline(const Arguments& arguments, const SyncReport& report) {
  if (arguments.command == "uninstall")
    return "Uninstalled. Any saves, mods and files in .shoal/displaced are still there.\n";
  if (report.awaits_consent && !arguments.dry_run) return consent_request(report) + "\n";
  if (report.awaits_key) return "";
  if (!report.changed)
    return fmt::format("Version {} is installed{}{}.\n", report.version, report.complete ? " and whole" : "",
                       report.locked_version.empty() ? "; nothing to do" : "");
  if (arguments.dry_run) {
    return fmt::format("Version {} would write {}, download {} and need {} of disk ({} free).\n",
                       report.version, count_of(report.files_written, "file"),
                       format_size(report.download_planned), format_size(report.disk_needed),
                       format_size(report.disk_free));
  }
  const std::string what =
      report.staged                           ? fmt::format("Staged {}", report.version)
      : report.from_version.empty()           ? fmt::format("Installed {}", report.version)
      : arguments.command == "groups"         ? fmt::format("Changed the groups of {}", report.version)
      : report.from_version == report.version ? fmt::format("Restored {}", report.version)
      : arguments.command == "rollback"
          ? fmt::format("Rolled back from {} to {}", report.from_version, report.version)
          : fmt::format("Updated from {} to {}", report.from_version, report.version);
  return fmt::format("{}: wrote {}, downloaded {}, reused {}.\n{}", what,
                     count_of(report.files_written, "file"), downloads(report),
                     format_size(report.bytes_reused), report.staged ? "`shoal update` commits it.\n" : "");
}

}  // namespace

std::string format_sync(const Arguments& arguments, const SyncReport& report) {
  if (arguments.json) {
    Json fields{{"version", or_null(report.version)},
                {"from_version", or_null(report.from_version)},
                {"offered_version", or_null(report.offered_version)},
                {"changed", report.changed && (!report.awaits_consent || arguments.dry_run)},
                {"staged", report.staged},
                {"complete", report.complete && !report.awaits_consent && !report.awaits_key},
                {"locked_version", or_null(report.locked_version)},
                {"preloaded", report.preloaded},
                {"awaits_key", report.awaits_key},
                {"awaits_consent", report.awaits_consent},
                {"pinned", report.pinned},
                {"dry_run", arguments.dry_run},
                {"files_written", report.files_written},
                {"bytes",
                 {{"origin", report.bytes_from_origin},
                  {"node", report.bytes_from_node},
                  {"peers", report.bytes_from_peers},
                  {"reused", report.bytes_reused}}},
                {"requests", report.requests},
                {"download_bytes", report.download_planned},
                {"disk_needed", report.disk_needed},
                {"disk_free", report.disk_free},
                {"displaced", to_json(report.displaced)}};
    const bool stopped = (report.awaits_consent || report.awaits_key) && !arguments.dry_run;
    if (stopped)
      fields.update(
          {{"exit_code", static_cast<int>(ErrorCode::waiting)},
           {"error", report.awaits_consent ? consent_request(report) : lock_notice(arguments, report)}});
    return json_line(fields, !stopped);
  }
  std::string text = headline(arguments, report) + to_text(report.displaced);
  if (!report.complete && !report.staged && !report.awaits_consent && !arguments.dry_run)
    text += "Some chosen groups are still to come; `shoal groups DIR --fetch` downloads them.\n";
  if (!report.locked_version.empty() && (!report.awaits_consent || arguments.dry_run))
    text += lock_notice(arguments, report) + "\n";
  if (report.pinned && !report.version.empty() && !arguments.dry_run) {
    text += fmt::format("It is pinned; the channel offers {}. `shoal unpin` lets updates follow it again.\n",
                        report.offered_version);
  }
  return text;
}

std::string format_verify(const Arguments& arguments, const VerifyReport& report) {
  const std::string verdict =
      report.is_whole()
          ? fmt::format("Version {} is whole: {}, {}.", report.version, count_of(report.files, "file"),
                        format_size(report.size))
          : fmt::format("Version {} is damaged: {} missing, {} changed. `shoal repair` restores it.",
                        report.version, report.missing.size(), report.changed.size());
  if (!arguments.json)
    return listing(report.missing, "missing: ") + listing(report.changed, "changed: ") + verdict + "\n";
  Json fields{{"version", report.version},
              {"files", report.files},
              {"size", report.size},
              {"missing", report.missing},
              {"changed", report.changed}};
  if (!report.is_whole())
    fields.update({{"exit_code", static_cast<int>(ErrorCode::damaged)}, {"error", verdict}});
  return json_line(fields, report.is_whole());
}

std::string format_status(const Arguments& arguments, const Status& status) {
  if (arguments.json) {
    return json_line({{"title", status.title},
                      {"source", status.source},
                      {"channel", status.channel},
                      {"version", or_null(status.version)},
                      {"previous_version", or_null(status.previous_version)},
                      {"staged_version", or_null(status.staged_version)},
                      {"offered_version", or_null(status.offered_version)},
                      {"locked_version", or_null(status.locked_version)},
                      {"preloaded", status.preloaded},
                      {"verdict", name_of(status.verdict)},
                      {"startable", status.startable},
                      {"reason", or_null(status.reason)},
                      {"pinned", status.pinned},
                      {"confirmed", status.confirmed},
                      {"failures", status.failures},
                      {"quarantined", status.quarantined},
                      {"device_id", status.device_id},
                      {"files", status.files},
                      {"size", status.size},
                      {"meta", status.meta},
                      {"offered_meta", arguments.command == "status" ? Json() : Json(status.offered_meta)},
                      {"groups", to_json(status.groups)},
                      {"displaced_files", status.displaced_files},
                      {"displaced_size", status.displaced_size}});
  }
  std::string text;
  const auto row = [&](std::string_view name, const std::string& value) {
    if (!value.empty()) text += fmt::format("{:<9} {}\n", name, printable(value));
  };
  row("title", status.title);
  row("version", status.version.empty() ? "none yet; `shoal update` finishes the install"
                                        : status.version + (status.pinned ? " (pinned)" : ""));
  row("size", status.version.empty()
                  ? ""
                  : fmt::format("{}, {}", count_of(status.files, "file"), format_size(status.size)));
  row("verdict",
      fmt::format("{}{}{}", name_of(status.verdict), status.reason.empty() ? "" : ": ", status.reason));
  if (!status.version.empty())
    row("health", status.confirmed ? "confirmed"
                                   : fmt::format("not confirmed, {}", count_of(status.failures, "failure")));
  for (const std::string& version : status.quarantined) row("avoiding", version + ", which failed here");
  row("previous", status.previous_version);
  row("staged", status.staged_version);
  row("locked", status.locked_version + (status.preloaded ? " (preloaded)" : ""));
  row("channel",
      fmt::format("{} (last seen offering {})", status.channel,
                  status.offered_version.empty() ? "nothing to this device" : status.offered_version));
  row("source", status.source);
  for (const auto& [key, value] : status.meta) row("meta", fmt::format("{}={}", key, value));
  if (status.offered_version != status.version) {
    for (const auto& [key, value] : status.offered_meta) row("offered", fmt::format("{}={}", key, value));
  }
  for (const GroupStatus& group : status.groups) row("group", status.groups.size() > 1 ? to_text(group) : "");
  if (status.displaced_files > 0) {
    row("displaced",
        fmt::format("{}, {}, in .shoal/displaced; yours to keep or delete",
                    count_of(status.displaced_files, "file"), format_size(status.displaced_size)));
  }
  return text;
}

std::string format_groups(const Arguments& arguments, const Status& status) {
  if (arguments.json)
    return json_line({{"version", or_null(status.version)}, {"groups", to_json(status.groups)}});
  std::string text;
  for (const GroupStatus& group : status.groups) text += to_text(group) + "\n";
  return text;
}

std::string format_unpin(const Arguments& arguments, bool was_pinned) {
  if (arguments.json) return json_line({{"changed", was_pinned}, {"pinned", false}});
  return was_pinned ? "Unpinned. `shoal update` follows the channel again.\n" : "There was no pin.\n";
}

}  // namespace shoal::cli

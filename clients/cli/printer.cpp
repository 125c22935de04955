#include "clients/cli/printer.h"

#include <iostream>

#include "clients/cli/json.h"

namespace shoal::cli {
namespace {

constexpr size_t kDearestFilesShown = 10;
constexpr size_t kMostPathsShown = 50;

std::string count_of(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string listing(const std::vector<std::string>& lines, std::string_view prefix) {
  std::string text;
  for (size_t i = 0; i < std::min(lines.size(), kMostPathsShown); ++i)
    text += fmt::format("{}{}\n", prefix, printable(lines[i]));
  if (lines.size() > kMostPathsShown)
    text += fmt::format("{}and {} more; --json lists them all\n", prefix, lines.size() - kMostPathsShown);
  return text;
}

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

Json to_json(const UpdateCosts& costs) {
  Json files = Json::array();
  for (const auto& [path, bytes] : costs.best.dearest(100))
    files.push_back({{"path", path}, {"bytes", bytes}});
  return {{"from_version", costs.from_version},
          {"bytes", costs.best.total},
          {"without_patches", costs.without_patches},
          {"patches", costs.patches},
          {"files", files}};
}

std::string to_text(const UpdateCosts& costs) {
  std::string text = fmt::format(
      "An update from {} downloads {}{}.\n", costs.from_version, format_size(costs.best.total),
      costs.patches == 0 ? "" : fmt::format(" ({} without patches)", format_size(costs.without_patches)));
  if (!costs.best.by_path.empty()) text += "The files that cost most, roughly:\n";
  for (const auto& [path, bytes] : costs.best.dearest(kDearestFilesShown))
    text += fmt::format("  {:>9}  {}\n", format_size(bytes), printable(path));
  return text;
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

std::string headline(const Arguments& arguments, const SyncReport& report) {
  if (arguments.command == "uninstall")
    return "Uninstalled. Any saves, mods and files in .shoal/displaced are still there.\n";
  if (!report.changed)
    return fmt::format("Version {} is installed and whole; nothing to do.\n", report.version);
  if (arguments.dry_run) {
    return fmt::format("Version {} would write {}, download {} and need {} of disk ({} free).\n",
                       report.version, count_of(report.files_written, "file"),
                       format_size(report.download_planned), format_size(report.disk_needed),
                       format_size(report.disk_free));
  }
  const std::string what = report.staged                 ? fmt::format("Staged {}", report.version)
                           : report.from_version.empty() ? fmt::format("Installed {}", report.version)
                           : report.from_version == report.version
                               ? fmt::format("Restored {}", report.version)
                           : arguments.command == "rollback"
                               ? fmt::format("Rolled back from {} to {}", report.from_version, report.version)
                               : fmt::format("Updated from {} to {}", report.from_version, report.version);
  return fmt::format("{}: wrote {}, downloaded {}, reused {}.\n{}", what,
                     count_of(report.files_written, "file"), downloads(report),
                     format_size(report.bytes_reused), report.staged ? "`shoal update` commits it.\n" : "");
}

}  // namespace

std::string format_keygen(const Arguments& arguments, const std::string& public_file) {
  if (arguments.json) return json_line({{"key", arguments.key}, {"public_key", public_file}});
  return fmt::format("Wrote {} and {}. Keep the first secret and backed up; give the second to players.\n",
                     printable(arguments.key), printable(public_file));
}

std::string format_publish(const Arguments& arguments, const PublishReport& report) {
  if (arguments.json) {
    return json_line({{"title", report.title},
                      {"channel", report.channel},
                      {"version", report.offer.version},
                      {"release", report.offer.release.hex()},
                      {"changed", report.changed},
                      {"files", report.files},
                      {"size", report.size},
                      {"bytes_added", report.bytes_added},
                      {"install_bytes", report.changed ? Json(report.install_download) : Json()},
                      {"update", report.update ? to_json(*report.update) : Json()}});
  }
  if (!report.changed)
    return fmt::format("Channel {} already has version {}; nothing changed.\n", report.channel,
                       report.offer.version);
  return fmt::format(
      "Channel {} now offers {}: {}, {}. The repository grew by {}.\nA new install downloads {}.\n{}",
      report.channel, report.offer.version, count_of(report.files, "file"), format_size(report.size),
      format_size(report.bytes_added), format_size(report.install_download),
      report.update ? to_text(*report.update) : "");
}

std::string format_channel(const Arguments& arguments, const std::string& name, const Channel& channel) {
  const std::string& version = channel.offers.front().version;
  if (arguments.json) {
    return json_line({{"channel", name},
                      {"version", version},
                      {"peers", !channel.peers_off},
                      {"trackers", channel.trackers},
                      {"mirrors", channel.mirrors}});
  }
  return fmt::format("Channel {} offers {}, with peers {}.\n", name, version,
                     channel.peers_off ? "off" : "on") +
         listing(channel.trackers, "tracker: ") + listing(channel.mirrors, "mirror: ");
}

std::string format_torrent(const Arguments& arguments, const TorrentFile& torrent) {
  if (arguments.json) return json_line({{"info_hash", to_hex(torrent.info_hash)}});
  return std::string(as_text(torrent.metainfo));
}

std::string format_diff(const Arguments& arguments, const UpdateCosts& costs) {
  return arguments.json ? json_line(to_json(costs)) : to_text(costs);
}

std::string format_title(const Arguments& arguments, const std::string& title_file) {
  return arguments.json ? json_line({{"title_file", title_file}}) : title_file;
}

std::string format_sync(const Arguments& arguments, const SyncReport& report) {
  if (arguments.json) {
    return json_line({{"version", or_null(report.version)},
                      {"from_version", or_null(report.from_version)},
                      {"offered_version", or_null(report.offered_version)},
                      {"changed", report.changed},
                      {"staged", report.staged},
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
                      {"displaced", to_json(report.displaced)}});
  }
  std::string text = headline(arguments, report) + to_text(report.displaced);
  if (report.pinned && !report.version.empty() && !arguments.dry_run) {
    text += fmt::format("It is pinned; the channel offers {}. `shoal unpin` lets updates follow it again.\n",
                        report.offered_version);
  }
  return text;
}

std::string format_seeded(const Arguments& arguments, uint64_t bytes_uploaded) {
  if (arguments.json) return json_line({{"bytes", {{"uploaded", bytes_uploaded}}}});
  return fmt::format("Uploaded {} to peers.\n", format_size(bytes_uploaded));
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
                      {"pinned", status.pinned},
                      {"files", status.files},
                      {"size", status.size},
                      {"meta", status.meta},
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
  row("previous", status.previous_version);
  row("staged", status.staged_version);
  row("channel", fmt::format("{} (last seen offering {})", status.channel, status.offered_version));
  row("source", status.source);
  for (const auto& [key, value] : status.meta) row("meta", fmt::format("{}={}", key, value));
  if (status.displaced_files > 0) {
    row("displaced",
        fmt::format("{}, {}, in .shoal/displaced; yours to keep or delete",
                    count_of(status.displaced_files, "file"), format_size(status.displaced_size)));
  }
  return text;
}

std::string format_unpin(const Arguments& arguments, bool was_pinned) {
  if (arguments.json) return json_line({{"changed", was_pinned}, {"pinned", false}});
  return was_pinned ? "Unpinned. `shoal update` follows the channel again.\n" : "There was no pin.\n";
}

std::string format_exit(const Arguments& arguments, int exit_code, const std::string& error) {
  if (!arguments.json) return "";
  return json_line({{"exit_code", exit_code}, {"error", or_null(error)}}, exit_code == 0);
}

void print_now(std::string_view text) {
  std::cout << text << std::flush;
}

void print_listening(const std::string& url) {
  print_now(fmt::format("listening on {}\n", url));
}

}  // namespace shoal::cli

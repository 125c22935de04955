#include <cmath>

#include "clients/cli/commands.h"
#include "clients/cli/json.h"
#include "clients/cli/network_arguments.h"
#include "clients/cli/printer.h"
#include "clients/cli/typed_file.h"
#include "engine/export/export.h"
#include "engine/upkeep/check.h"
#include "engine/upkeep/collect.h"
#include "protocol/limits.h"
#include "protocol/names.h"
#include "protocol/time_text.h"
#include "protocol/title_file.h"

namespace shoal::cli {
namespace {

struct UpkeepArguments {
  double keep = static_cast<double>(CollectRequest().keep);
  std::string grace;
  std::vector<std::string> channels;
  BucketArguments from;
};

Json to_json(const ObjectCount& count) {
  return {{"objects", count.objects}, {"bytes", count.bytes}};
}

std::string to_text(const ObjectCount& count) {
  return fmt::format("{} ({})", count_of(count.objects, "object"), format_size(count.bytes));
}

Json to_json(const std::vector<ChannelVersion>& releases) {
  Json list = Json::array();
  for (const auto& [channel, version] : releases)
    list.push_back({{"channel", channel}, {"version", version}});
  return list;
}

std::string to_text(const std::vector<ChannelVersion>& releases, std::string_view prefix) {
  std::vector<std::string> lines;
  lines.reserve(releases.size());
  for (const auto& [channel, version] : releases)
    lines.push_back(fmt::format("{} on channel {}", version, channel));
  return listing(lines, prefix);
}

Outcome run_gc(Context& context, const Arguments& arguments, const UpkeepArguments& typed) {
  if (typed.keep != std::floor(typed.keep)) fail(ErrorCode::usage, "--keep takes a whole number of releases");
  CollectRequest request{.repository = repository_address(arguments),
                         .keep = static_cast<size_t>(typed.keep),
                         .dry_run = arguments.dry_run};
  if (!typed.grace.empty()) request.grace_seconds = parse_duration(typed.grace);
  const CollectReport report = collect_garbage(context, request);
  const std::string due = report.next_deletion == 0 ? "" : format_time(report.next_deletion);
  if (arguments.json) {
    return {json_line({{"dry_run", request.dry_run},
                       {"dropped", to_json(report.dropped)},
                       {"restored", to_json(report.restored)},
                       {"kept", to_json(report.kept)},
                       {"condemned", to_json(report.condemned)},
                       {"deleted", to_json(report.deleted)},
                       {"next_deletion", or_null(due)}})};
  }
  std::string text = request.dry_run ? "Nothing was changed. Without --dry-run:\n" : "";
  text += to_text(report.dropped, "Dropped ") + to_text(report.restored, "Restored ");
  text += fmt::format("Kept {}, and deleted {}.\n", to_text(report.kept), to_text(report.deleted));
  if (!due.empty())
    text += fmt::format("Condemned {}; run this again after {} to delete.\n", to_text(report.condemned), due);
  return {text};
}

ReadAddress read_address(const Arguments& arguments, const std::string& location,
                         const BucketArguments& bucket, const UpkeepArguments& typed) {
  ReadAddress from{repository_address(location, bucket), network_options(arguments.network)};
  for (const std::string& channel : typed.channels) from.channels.push_back(to_channel_name(channel));
  return from;
}

Outcome run_check(Context& context, const Arguments& arguments, const UpkeepArguments& typed) {
  const CheckReport report =
      check_repository(context, read_address(arguments, arguments.repository, arguments.bucket, typed));
  const bool is_whole = report.damage.empty();
  const int exit_code = is_whole ? 0 : static_cast<int>(ErrorCode::damaged);
  const std::string verdict = is_whole ? ""
                                       : fmt::format(
                                             "{} damaged; delete what is bad and `shoal mirror` a good copy "
                                             "here, or publish a new version",
                                             count_of(report.damage.size(), "file"));
  Json damage = Json::array();
  std::string text;
  for (const auto& [path, problem, releases] : report.damage) {
    damage.push_back({{"path", path}, {"problem", problem}, {"releases", to_json(releases)}});
    text += fmt::format("{}: {}\n{}", path, printable(problem), to_text(releases, "  needed by "));
  }
  if (arguments.json) {
    Json fields{
        {"title", report.title},     {"channels", report.channels},        {"releases", report.releases},
        {"dropped", report.dropped}, {"checked", to_json(report.checked)}, {"damage", damage}};
    if (!is_whole) fields.update({{"exit_code", exit_code}, {"error", verdict}});
    return {json_line(fields, is_whole), exit_code};
  }
  return {text + fmt::format("Checked {} of {} on {}: {}.\n", to_text(report.checked),
                             count_of(report.releases, "release"), count_of(report.channels, "channel"),
                             is_whole ? "all whole" : verdict),
          exit_code};
}

Outcome run_mirror(Context& context, const Arguments& arguments, const UpkeepArguments& typed) {
  // Both are in one store unless the command says otherwise.
  BucketArguments from = typed.from;
  if (from.profile.empty() && from.endpoint.empty()) {
    from.profile = arguments.bucket.profile;
    from.endpoint = arguments.bucket.endpoint;
    if (from.region.empty()) from.region = arguments.bucket.region;
  }
  ExportRequest request{.from = read_address(arguments, arguments.source, from, typed),
                        .destination = repository_address(arguments),
                        .whole_history = true};
  if (!arguments.trust.empty()) request.trust = read_typed_file(arguments.trust, parse_title_file).trust;
  const ExportReport report = export_releases(context, request);
  if (arguments.json) {
    return {json_line({{"title", report.title},
                       {"releases", to_json(report.releases)},
                       {"bytes_copied", report.bytes_copied},
                       {"bytes_present", report.bytes_present}})};
  }
  return {fmt::format("Mirrored {} of {}. Copied {}; {} was there already.\n",
                      count_of(report.releases.size(), "release"), printable(report.title),
                      format_size(report.bytes_copied), format_size(report.bytes_present))};
}

}  // namespace

void declare_upkeep_commands(CommandLine& line, Arguments& to) {
  const auto typed = std::make_shared<UpkeepArguments>();
  const auto with_typed = [typed](auto run) {
    return [typed, run](Context& context, const Arguments& arguments) {
      return run(context, arguments, *typed);
    };
  };
  const auto declare_reading = [&](Command& command) {
    command.repeated("--channel", typed->channels,
                     "A channel; may be repeated (default: all, or at a URL stable)");
    declare_network_options(command, to.network);
  };

  Command gc = line.add("gc", "Drop old releases, and delete what nothing has needed for a while",
                        "repo/\ns3://games/harbour --keep 3 --grace 2d --dry-run", with_typed(run_gc));
  with_repository(gc, to)
      .number("--keep", typed->keep, 1, limits::kHistory,
              "Recent releases of each channel to keep (default: 10)")
      .text("--grace", typed->grace, "How long an object stays once it is condemned (default: 7d)")
      .flag("--dry-run", to.dry_run, "Only tell what would happen");
  declare_edit_options(gc, to.bucket);

  Command check = line.add("check", "Prove that a repository is whole", "repo/\ns3://games/harbour",
                           with_typed(run_check));
  with_repository(check, to).reword("REPO", "The repository: a folder, s3://bucket/prefix or a URL");
  declare_reading(check);

  Command mirror =
      line.add("mirror", "Copy a repository, or bring a copy up to date",
               "repo/ s3://games/harbour\nhttps://cdn.example.com/harbour backup/ --trust harbour.title",
               with_typed(run_mirror));
  mirror.required("SOURCE", to.source, "The repository to copy: a folder, s3://bucket/prefix or a URL");
  with_repository(mirror, to)
      .reword("REPO", "The copy: a folder, or s3://bucket/prefix")
      .text("--trust", to.trust, "A title file or public key that the source must match")
      .text("--from-endpoint", typed->from.endpoint, "--endpoint for SOURCE, if it is in another store")
      .text("--from-region", typed->from.region, "--region for SOURCE")
      .text("--from-profile", typed->from.profile, "--profile for SOURCE");
  declare_edit_options(mirror, to.bucket);
  declare_reading(mirror);
}

}  // namespace shoal::cli

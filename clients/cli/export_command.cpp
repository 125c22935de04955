#include "clients/cli/json.h"
#include "clients/cli/node_arguments.h"
#include "engine/export/export.h"
#include "protocol/names.h"
#include "store/files.h"

namespace shoal::cli {
namespace {

struct ExportArguments {
  std::string destination;
  std::vector<std::string> channels;
  std::vector<std::string> versions;
};

Outcome run_export(Context& context, const Arguments& arguments, const ExportArguments& typed) {
  ExportRequest request{.from = {repository_address(arguments)},
                        .destination = to_path(typed.destination),
                        .versions = typed.versions};
  if (is_url(typed.destination))
    fail(ErrorCode::usage, "an export goes to a folder; `shoal mirror` copies to a bucket");
  for (const std::string& channel : typed.channels) request.from.channels.push_back(to_channel_name(channel));
  for (const std::string& version : typed.versions) check_label(version, "version");
  const ExportReport report = export_releases(context, request);

  Json releases = Json::array();
  std::string text;
  for (const auto& [channel, version] : report.releases) {
    releases.push_back({{"channel", channel}, {"version", version}});
    text += fmt::format("Exported {} on channel {}.\n", printable(version), channel);
  }
  if (!arguments.json) {
    return {text + fmt::format("Copied {}; {} was there already.\n", format_size(report.bytes_copied),
                               format_size(report.bytes_present))};
  }
  return {json_line({{"title", report.title},
                     {"releases", releases},
                     {"bytes_copied", report.bytes_copied},
                     {"bytes_present", report.bytes_present}})};
}

}  // namespace

void declare_export_command(CommandLine& line, Arguments& to) {
  const auto typed = std::make_shared<ExportArguments>();
  Command command =
      line.add("export", "Copy releases to another folder, such as a USB disk for a node",
               "repo/ /media/usb/game\nrepo/ /media/usb/game --channel win64 --version 1.0 --version 1.1",
               [typed](Context& context, const Arguments& all) { return run_export(context, all, *typed); });
  with_repository(command, to)
      .required("DEST", typed->destination, "The folder to make, or to add to")
      .repeated("--channel", typed->channels, "A channel to copy; may be repeated (default: all)")
      .repeated("--version", typed->versions, "A version to copy; may be repeated (default: the newest)");
}

}  // namespace shoal::cli

#include "clients/cli/player_arguments.h"

#include "clients/cli/network_arguments.h"

namespace shoal::cli {
namespace {

std::optional<uint64_t> typed_size(const std::string& typed) {
  return typed.empty() ? std::nullopt : std::optional(parse_size(typed));
}

}  // namespace

Command with_folder(Command command, Arguments& to) {
  return command.required("DIR", to.folder, "The game's folder");
}

void declare_host_options(Command& command, Arguments& to) {
  command.repeated("--host", to.host, kHostHelp)
      .repeated("--base", to.bases,
                "A read-only folder, ZIP or ZIP!FOLDER whose files are not copied; or 'none'");
}

SyncOptions sync_options(const Arguments& arguments) {
  SyncOptions options{.source = arguments.source,
                      .channel = arguments.channel,
                      .mirrors = arguments.mirrors,
                      .device_id = arguments.device_id,
                      .host = to_host_versions(arguments.host),
                      .groups = to_group_words(arguments.groups),
                      .bases = arguments.bases,
                      .network = network_options(arguments.network),
                      .discard_changes = arguments.discard_changes,
                      .stage_only = arguments.stage,
                      .dry_run = arguments.dry_run,
                      .required_only = arguments.required_only,
                      .metered = arguments.peers.metered,
                      .preference = arguments.prefer == "bytes"  ? Preference::bytes
                                    : arguments.prefer == "time" ? Preference::time
                                                                 : Preference::automatic,
                      .download_limit = typed_size(arguments.max_download),
                      .retain_limit = arguments.retain == "all" ? UINT64_MAX : typed_size(arguments.retain)};
  for (const std::string& folder : arguments.reuse) options.reuse.push_back(to_path(folder));
  return options;
}

}  // namespace shoal::cli

#include "engine/publish/config.h"

#include <array>

#include "protocol/error.h"
#include "protocol/limits.h"
#include "protocol/names.h"
#include "protocol/settings_file.h"

namespace shoal {

void ChannelSettings::apply_to(Channel& channel) const {
  channel.mirrors = mirrors.value_or(channel.mirrors);
  channel.trackers = trackers.value_or(channel.trackers);
  channel.peers_off = peers_off.value_or(channel.peers_off);
  if (std::max(channel.mirrors.size(), channel.trackers.size()) > limits::kMirrors)
    fail(ErrorCode::usage, "list at most {} mirrors, and as many trackers", limits::kMirrors);
  for (const std::string& url : channel.mirrors) check_public_url(url);
  for (std::string& url : channel.trackers) url = to_tracker_url(url);
}

PublishConfig parse_publish_config(std::string_view toml) {
  constexpr std::array<std::string_view, 6> kKeys{"title",   "mirrors",    "trackers",
                                                  "exclude", "executable", "user"};
  const SettingsFile file(toml, kKeys);
  PublishConfig config{.title = file.text("title").value_or(""),
                       .exclude = Globs(file.list("exclude")),
                       .executable = Globs(file.list("executable")),
                       .user = Globs(file.list("user"))};
  if (file.has("mirrors")) config.channel.mirrors = file.list("mirrors");
  if (file.has("trackers")) config.channel.trackers = file.list("trackers");
  Channel trial;  // so that a mistake shows before the work of publishing
  config.channel.apply_to(trial);
  return config;
}

}  // namespace shoal

// shoal.toml: what a studio says about its build.
#pragma once

#include <optional>

#include "protocol/channel.h"
#include "protocol/glob.h"
#include "protocol/groups.h"

namespace shoal {

inline constexpr std::string_view kConfigName = "shoal.toml";

// What a channel says besides its releases. It keeps whatever is absent here.
struct ChannelSettings {
  std::optional<std::vector<std::string>> mirrors;
  std::optional<std::vector<std::string>> trackers;
  std::optional<bool> peers_off;
  std::optional<std::string> min_version;  // an empty one lifts it; only revise_channel() can look it up

  // Throws `usage` for a bad URL or too many, and may then have changed `channel`.
  void apply_to(Channel& channel) const;
};

struct PublishConfig {
  std::string title;
  ChannelSettings channel;
  Globs exclude;
  Globs executable;
  Globs user;
  Globs critical;
  std::vector<Group> groups{main_group()};
  std::vector<Globs> group_paths{{}};  // one for each group

  // The first group that claims the path, or else 0.
  uint32_t group_of(std::string_view path, bool is_folder) const;
};

// Pure. Throws `usage`, naming the line.
PublishConfig parse_publish_config(std::string_view toml);

}  // namespace shoal

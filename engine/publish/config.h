// shoal.toml: what a studio says about its build.
#pragma once

#include <optional>

#include "protocol/glob.h"

namespace shoal {

inline constexpr std::string_view kConfigName = "shoal.toml";

struct PublishConfig {
  std::string title;
  std::optional<std::vector<std::string>> mirrors;  // if absent, the channel keeps the ones that it has
  Globs exclude;
  Globs executable;
  Globs user;
};

// Pure. Throws `usage`, naming the line.
PublishConfig parse_publish_config(std::string_view toml);

}  // namespace shoal

#include "engine/publish/config.h"

#include <array>

#include "protocol/error.h"
#include "protocol/limits.h"
#include "protocol/names.h"
#include "protocol/settings_file.h"

namespace shoal {

PublishConfig parse_publish_config(std::string_view toml) {
  constexpr std::array<std::string_view, 5> kKeys{"title", "mirrors", "exclude", "executable", "user"};
  const SettingsFile file(toml, kKeys);
  PublishConfig config{.title = file.text("title").value_or(""),
                       .exclude = Globs(file.list("exclude")),
                       .executable = Globs(file.list("executable")),
                       .user = Globs(file.list("user"))};
  if (file.has("mirrors")) {
    config.mirrors = file.list("mirrors");
    if (config.mirrors->size() > limits::kMirrors)
      fail(ErrorCode::usage, "list at most {} mirrors", limits::kMirrors);
    for (const std::string& url : *config.mirrors) check_public_url(url);
  }
  return config;
}

}  // namespace shoal

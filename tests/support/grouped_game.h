// A game with groups, each of which is the folder of its name.
#pragma once

#include "tests/support/player.h"

namespace shoal::testing {

struct GroupedGame : Game {
  static constexpr size_t kFileSize = 100'000;
  static constexpr size_t kMetadata = 16'000;  // a download of no whole chunk stays below this

  GroupedGame() {
    studio.build.config = parse_publish_config(R"(
      title = "game"
      critical = ["code"]
      [[group]]
      name = "levels"
      paths = ["/levels/"]
      [[group]]
      name = "hd"
      paths = ["/hd/"]
      tags = ["quality=high"]
      needs = ["levels"]
      [[group]]
      name = "fr"
      paths = ["/fr/"]
      tags = ["lang=fr"]
      [[group]]
      name = "de"
      paths = ["/de/"]
      tags = ["lang=de"]
      required = true)");
    for (const char* path : {"code", "menu", "levels/one", "levels/two", "hd/one", "fr/voice", "de/voice"})
      build[path] = file(noise(kFileSize, build.size()));
  }

  // The files at the top of the build, and those of these groups.
  Tree part(const std::vector<std::string>& groups) const {
    Tree tree = build;
    std::erase_if(tree, [&](const auto& item) {
      const size_t slash = item.first.find('/');
      return slash != std::string::npos && std::ranges::count(groups, item.first.substr(0, slash)) == 0;
    });
    return with_parents(tree);
  }

  // Publishes the build as version 1 first.
  SyncReport install(std::vector<std::string> groups) {
    studio.publish("1", build);
    player.options.groups = std::move(groups);
    SyncReport report = player.install();
    player.options.groups.clear();
    return report;
  }

  SyncReport change(const std::vector<std::string>& add, const std::vector<std::string>& drop) {
    return change_groups(player.context, player.paths.root, add, drop, player.options);
  }

  Tree build;
};

}  // namespace shoal::testing

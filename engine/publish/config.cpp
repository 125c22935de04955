#include "engine/publish/config.h"

#include <algorithm>
#include <array>
#include <set>

#include "protocol/error.h"
#include "protocol/limits.h"
#include "protocol/names.h"
#include "protocol/settings_file.h"

namespace shoal {
namespace {

std::vector<std::string> words_at(const SettingsFile& section, const std::string& key) {
  const std::vector<std::string> typed = section.list(key);
  return section.blame(key, [&] {
    std::vector<std::string> words = to_group_words(typed);
    for (const std::string& word : words) {
      if (!is_group_word(word) || word == main_group().name)
        fail(ErrorCode::usage, "'{}' is reserved; choose another word", word);
    }
    return words;
  });
}

Group read_group(const SettingsFile& section, std::span<const Group> earlier) {
  const std::vector<std::string> names = words_at(section, "name");
  Group group{.required = section.flag("required").value_or(false), .tags = words_at(section, "tags")};
  group.by_default = section.flag("default").value_or(group.tags.empty());
  section.blame("name", [&] {
    if (names.size() != 1 || section.list("paths").empty())
      fail(ErrorCode::usage, "give each [[group]] one name, and paths");
    if (std::ranges::count(earlier, names.front(), &Group::name) > 0)
      fail(ErrorCode::usage, "two groups are named {}; join them, or rename one", names.front());
    if (earlier.size() == limits::kGroups || group.tags.size() > limits::kGroupTags)
      fail(ErrorCode::usage, "use under {} groups, with at most {} tags each", limits::kGroups,
           limits::kGroupTags);
  });
  group.name = names.front();
  return group;
}

void read_groups(std::span<const SettingsFile> sections, PublishConfig& config) {
  std::vector<Group>& groups = config.groups;
  for (const SettingsFile& section : sections) {
    groups.push_back(read_group(section, groups));
    config.group_paths.push_back(section.blame("paths", [&] { return Globs(section.list("paths")); }));
  }
  for (size_t i = 0; i < sections.size(); ++i) {
    const std::vector<std::string> typed = sections[i].list("needs");
    sections[i].blame("needs", [&] {
      std::set<uint32_t> needs;
      for (const std::string& name : to_group_words(typed)) {
        check_group_words(groups, {&name, 1});
        const auto needed = std::ranges::find(groups, name, &Group::name);
        if (needed == groups.end())
          fail(ErrorCode::usage, "'{}' is not a group's name; list the groups themselves", name);
        needs.insert(static_cast<uint32_t>(needed - groups.begin()));
      }
      groups[i + 1].needs.assign(needs.begin(), needs.end());
    });
  }
}

}  // namespace

uint32_t PublishConfig::group_of(std::string_view path, bool is_folder) const {
  for (uint32_t group = 1; group < group_paths.size(); ++group) {
    if (group_paths[group].matches(path, is_folder)) return group;
  }
  return 0;
}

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
  constexpr std::array<std::string_view, 7> kKeys{"title",      "mirrors", "trackers", "exclude",
                                                  "executable", "user",    "critical"};
  constexpr std::array<std::string_view, 6> kGroupKeys{"name",    "paths", "required",
                                                       "default", "tags",  "needs"};
  const SettingsFile file(toml, kKeys, {"group", kGroupKeys});
  PublishConfig config{.title = file.text("title").value_or(""),
                       .exclude = Globs(file.list("exclude")),
                       .executable = Globs(file.list("executable")),
                       .user = Globs(file.list("user")),
                       .critical = Globs(file.list("critical"))};
  read_groups(file.sections(), config);
  if (file.has("mirrors")) config.channel.mirrors = file.list("mirrors");
  if (file.has("trackers")) config.channel.trackers = file.list("trackers");
  Channel trial;  // so that a mistake shows before the work of publishing
  config.channel.apply_to(trial);
  return config;
}

}  // namespace shoal

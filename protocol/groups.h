// A release's files come in groups, of which a player may hold some. All functions are pure.
#pragma once

#include <span>
#include <string>
#include <vector>

namespace shoal {

struct Group {
  std::string name;
  bool required = false;    // the game cannot start without it; with tags, only if it is chosen
  bool by_default = false;  // chosen unless the host says otherwise
  std::vector<std::string> tags;
  std::vector<uint32_t> needs;  // the numbers of other groups

  bool is_always_chosen() const { return required && tags.empty(); }
};

// Group 0, of the files that no other claims.
inline Group main_group() {
  return {"main", true, true};
}

// A name or tag: 1 to 64 lower-case letters, digits and "-_.=:", and not "all", "default" or "none".
bool is_group_word(std::string_view word);

// Reads lists such as "hd, lang=FR" as words. Throws `usage`.
std::vector<std::string> to_group_words(std::span<const std::string> typed);

// What a host asked for. It outlasts releases, so a word that one of them lacks means nothing there.
struct GroupChoice {
  std::vector<std::string> words{"default"};  // names, tags, "default", "all" or "none"
  std::vector<std::string> dropped;           // names and tags that those words do not bring in

  bool operator==(const GroupChoice&) const = default;
  void add(const std::string& word);
  void drop(const std::string& word);
};

enum class Need : uint8_t { none, wanted, required };

// For each group, with all that the chosen ones need.
std::vector<Need> choose_groups(std::span<const Group> groups, const GroupChoice& choice);

// For each group: whether every install that holds `group` holds it too.
std::vector<bool> groups_held_with(std::span<const Group> groups, uint32_t group);

// Both throw `usage`: for a word that names no group, and for a dropped one that `choice` still brings in.
void check_group_words(std::span<const Group> groups, std::span<const std::string> words);
void check_dropped(std::span<const Group> groups, const GroupChoice& choice,
                   std::span<const std::string> dropped);

}  // namespace shoal

#include "protocol/groups.h"

#include <algorithm>

#include "protocol/error.h"
#include "protocol/text.h"

namespace shoal {
namespace {

bool is_reserved(std::string_view word) {
  return word == "all" || word == "default" || word == "none";
}

bool is_called(const Group& group, std::string_view word) {
  return group.name == word || std::ranges::count(group.tags, word) > 0;
}

bool is_among(const Group& group, std::span<const std::string> words) {
  return std::ranges::any_of(words, [&](const std::string& word) {
    return word == "all" || (word == "default" && group.by_default) || is_called(group, word);
  });
}

// Raises `first`, and all that it needs, to `need`.
void raise(std::span<const Group> groups, uint32_t first, Need need, std::vector<Need>& needs) {
  for (std::vector<uint32_t> pending{first}; !pending.empty();) {
    const uint32_t group = pending.back();
    pending.pop_back();
    if (needs[group] >= need) continue;
    needs[group] = need;
    pending.insert(pending.end(), groups[group].needs.begin(), groups[group].needs.end());
  }
}

}  // namespace

bool is_group_word(std::string_view word) {
  return !word.empty() && word.size() <= 64 && !is_reserved(word) &&
         word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_.=:") == word.npos;
}

std::vector<std::string> to_group_words(std::span<const std::string> typed) {
  std::vector<std::string> words;
  for (const std::string& list : typed) {
    for (const std::string_view piece : split(list, ',')) {
      std::string word = fold_case(printable(trimmed(piece)));
      if (word.empty()) continue;
      if (!is_group_word(word) && !is_reserved(word))
        fail(ErrorCode::usage,
             "'{}' cannot name a group or a tag; use up to 64 letters, digits and -_.=:", word);
      words.push_back(std::move(word));
    }
  }
  return words;
}

void GroupChoice::add(const std::string& word) {
  if (word == "all" || word == "default") dropped.clear();
  std::erase(dropped, word);
  if (std::ranges::count(words, word) == 0) words.push_back(word);
}

void GroupChoice::drop(const std::string& word) {
  if (word == "all") words.clear();
  std::erase(words, word);
  if (!is_reserved(word) && std::ranges::count(dropped, word) == 0) dropped.push_back(word);
}

std::vector<Need> choose_groups(std::span<const Group> groups, const GroupChoice& choice) {
  std::vector<Need> needs(groups.size(), Need::none);
  for (uint32_t i = 0; i < groups.size(); ++i) {
    const Group& group = groups[i];
    // A group that is asked for by name outranks a dropped tag.
    if (group.is_always_chosen() || std::ranges::count(choice.words, group.name) > 0 ||
        (is_among(group, choice.words) && !is_among(group, choice.dropped)))
      raise(groups, i, group.required ? Need::required : Need::wanted, needs);
  }
  return needs;
}

std::vector<bool> groups_held_with(std::span<const Group> groups, uint32_t group) {
  std::vector<Need> needs = choose_groups(groups, {.words = {}});
  raise(groups, group, Need::wanted, needs);
  std::vector<bool> held;
  held.reserve(needs.size());
  for (const Need need : needs) held.push_back(need != Need::none);
  return held;
}

void check_group_words(std::span<const Group> groups, std::span<const std::string> words) {
  std::vector<std::string_view> known;
  for (const Group& group : groups) {
    known.emplace_back(group.name);
    known.insert(known.end(), group.tags.begin(), group.tags.end());
  }
  for (const std::string& word : words) {
    if (is_reserved(word) || std::ranges::count(known, word) > 0) continue;
    std::string advice(closest_word(word, known));
    if (!advice.empty())
      fail(ErrorCode::usage, "the release has no group or tag '{}'; did you mean '{}'?", word, advice);
    for (const Group& group : groups) advice += (advice.empty() ? "" : ", ") + group.name;
    fail(ErrorCode::usage, "the release has no group or tag '{}'; choose among {}", word, advice);
  }
}

void check_dropped(std::span<const Group> groups, const GroupChoice& choice,
                   std::span<const std::string> dropped) {
  const std::vector<Need> needs = choose_groups(groups, choice);
  for (uint32_t i = 0; i < groups.size(); ++i) {
    if (needs[i] == Need::none || std::ranges::count(dropped, groups[i].name) == 0) continue;
    for (uint32_t user = 0; user < groups.size() && !groups[i].is_always_chosen(); ++user) {
      if (needs[user] != Need::none && std::ranges::count(groups[user].needs, i) > 0)
        fail(ErrorCode::usage, "group {} needs group {}; drop both, or neither", groups[user].name,
             groups[i].name);
    }
    fail(ErrorCode::usage, "the game cannot start without group {}; keep it, or uninstall the whole game",
         groups[i].name);
  }
}

}  // namespace shoal

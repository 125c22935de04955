#include "clients/cli/manual_completion.h"

#include <algorithm>
#include <span>

namespace shoal::cli {
namespace {

struct Place {
  const CommandHelp* command;
  const OptionHelp* awaits_value = nullptr;
  bool after_dashes = false;
};

const OptionHelp* option_with_value(const CommandHelp& command, std::string_view name) {
  const auto found = std::ranges::find_if(command.options, [&](const OptionHelp& option) {
    return !option.is_positional() && !option.value.empty() && std::ranges::count(option.names, name) > 0;
  });
  return found == command.options.end() ? nullptr : &*found;
}

Place place_after(const CommandHelp& program, std::span<const std::string> words) {
  Place place{&program};
  for (const std::string& word : words) {
    if (place.awaits_value != nullptr) {
      if (word != "=") place.awaits_value = nullptr;  // bash makes three words of --name=value
    } else if (word == "--") {
      return {.command = place.command, .after_dashes = true};
    } else if (const auto below = std::ranges::find(place.command->commands, word, &CommandHelp::name);
               below != place.command->commands.end()) {
      place.command = &*below;
    } else {
      place.awaits_value = option_with_value(*place.command, word);
    }
  }
  return place;
}

}  // namespace

std::string completions(const CommandHelp& program, const std::vector<std::string>& typed) {
  const std::string& last = typed.back();
  const Place place = place_after(program, std::span(typed).first(typed.size() - 1));
  std::string lines;
  const auto offer = [&](const std::string& word, const std::string& help) {
    if (word.starts_with(last)) lines += word + "\t" + help + "\n";
  };
  const auto offer_choices = [&](const OptionHelp* option, const std::string& before) {
    if (option == nullptr) return;
    for (const std::string& choice : option->choices) offer(before + choice, option->help);
  };

  if (place.after_dashes) return lines;
  if (place.awaits_value != nullptr) {
    offer_choices(place.awaits_value, "");
  } else if (!last.starts_with('-')) {
    for (const CommandHelp& command : place.command->commands) offer(command.name, command.summary);
  } else if (const size_t equals = last.find('='); equals != last.npos) {
    offer_choices(option_with_value(*place.command, last.substr(0, equals)), last.substr(0, equals + 1));
  } else {
    for (const OptionHelp& option : place.command->options) offer(option.names.back(), option.help);
  }
  return lines;
}

}  // namespace shoal::cli

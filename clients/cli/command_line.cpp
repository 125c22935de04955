#include "clients/cli/command_line.h"

#include <CLI/CLI.hpp>

namespace shoal::cli {
namespace {

constexpr const char* kOverview = R"(Examples:
  shoal keygen studio.key
  shoal publish build/ repo/ --key studio.key --version 1.0
  shoal serve repo/ --listen 127.0.0.1:8080
  shoal install http://127.0.0.1:8080 game/ --trust studio.key.pub
  shoal update game/
  shoal rollback game/

Exit codes: 0 done, 1 a bug, 2 usage, 3 not trusted, 4 no source has the data, 5 disk,
6 damage found, 7 busy, 8 no such release, 130 cancelled.
`shoal COMMAND --help` tells more.)";

// An empty value is nearly always a shell variable that was not set.
std::string refuse_empty(const std::string& typed) {
  return typed.empty() ? "it is empty" : "";
}

Action print(std::string text) {
  return [text = std::move(text)](Context&, const Arguments&) { return Outcome{text}; };
}

OptionHelp describe_option(const CLI::Option& option) {
  OptionHelp help{.help = option.get_description(),
                  .required = option.get_required(),
                  .repeats = option.get_expected_max() > 1};
  if (option.get_positional()) help.names.push_back(option.get_single_name());
  for (const std::string& letter : option.get_snames()) help.names.push_back("-" + letter);
  for (const std::string& word : option.get_lnames()) help.names.push_back("--" + word);
  if (option.get_expected_max() == 0) return help;

  // CLI11 tells the choices only as "TEXT:{a,b}".
  const std::string type = option.get_type_name();
  help.value = type.substr(0, type.find(':'));
  if (const size_t brace = type.find('{'); brace != type.npos) {
    const std::string list = type.substr(brace + 1, type.rfind('}') - brace - 1);
    for (const std::string_view choice : split(list, ',')) help.choices.emplace_back(choice);
  }
  return help;
}

CommandHelp describe_command(const CLI::App& app) {
  CommandHelp help{.name = app.get_name(), .summary = app.get_description(), .footer = app.get_footer()};
  for (const CLI::Option* option : app.get_options()) help.options.push_back(describe_option(*option));
  for (const CLI::App* command : app.get_subcommands(nullptr))
    help.commands.push_back(describe_command(*command));
  return help;
}

}  // namespace

Command& Command::text(const char* name, std::string& value, const char* help) {
  app_->add_option(name, value, help)->check(refuse_empty);
  return *this;
}

Command& Command::required(const char* name, std::string& value, const char* help) {
  app_->add_option(name, value, help)->check(refuse_empty)->required();
  return *this;
}

Command& Command::choice(const char* name, std::string& value, std::vector<std::string> choices,
                         const char* help) {
  app_->add_option(name, value, help)->transform(CLI::IsMember(std::move(choices), CLI::ignore_case));
  return *this;
}

Command& Command::repeated(const char* name, std::vector<std::string>& values, const char* help) {
  app_->add_option(name, values, help)->allow_extra_args(false)->type_name("TEXT");
  return *this;
}

Command& Command::words(const char* name, std::vector<std::string>& values, const char* help) {
  app_->add_option(name, values, help)->required();
  return *this;
}

Command& Command::number(const char* name, double& value, double least, double most, const char* help) {
  app_->add_option(name, value, help)->type_name("NUMBER")->check([least, most](const std::string& typed) {
    double number = 0;
    const bool fits = CLI::detail::lexical_cast(typed, number) && number >= least && number <= most;
    return fits ? std::string() : fmt::format("'{}' is not a number from {} to {}", typed, least, most);
  });
  return *this;
}

Command& Command::flag(const char* name, bool& value, const char* help) {
  app_->add_flag(name, value, help);
  return *this;
}

Command& Command::reword(const char* name, const char* help) {
  app_->get_option(name)->description(help);
  return *this;
}

CommandLine::CommandLine(Arguments& arguments)
    : arguments_(arguments),
      app_(std::make_unique<CLI::App>("Shoal makes a folder equal to a signed release, for the fewest bytes.",
                                      "shoal")) {
  app_->allow_windows_style_options(false);  // or a path like /games would be taken for an option
  app_->footer(kOverview);
  app_->set_version_flag("--version", "shoal " SHOAL_VERSION);
  app_->require_subcommand(0, 1);
  add_common(*app_);
}

CommandLine::~CommandLine() = default;

void CommandLine::add_common(CLI::App& app) {
  app.add_flag("--json", arguments_.json, "End standard output with one line of JSON");
  app.add_flag("-v,--verbose", arguments_.verbose, "Log each step to standard error");
  app.add_option("--threads", arguments_.threads, "Threads to use (default: one a core, up to 12)")
      ->check(CLI::Range(1, 256));
}

Command CommandLine::add(const char* name, const char* summary, std::string_view examples, Action action) {
  names_.emplace_back(name);
  actions_.push_back(std::move(action));
  const std::vector<std::string_view> words = split(name, ' ');
  CLI::App& parent = words.size() == 1 ? *app_ : *app_->get_subcommand(std::string(words.front()));
  CLI::App& command = *parent.add_subcommand(std::string(words.back()), summary);
  std::string footer = "Examples:";
  for (const std::string_view example : split(examples, '\n'))
    footer += fmt::format("\n  shoal {} {}", name, example);
  command.footer(footer);
  add_common(command);
  return Command(command);
}

CommandHelp CommandLine::describe() const {
  return describe_command(*app_);
}

std::string CommandLine::chosen_name() const {
  std::string name;
  for (const CLI::App* app = app_.get(); !app->get_subcommands().empty();) {
    app = app->get_subcommands().front();
    name += (name.empty() ? "" : " ") + app->get_name();
  }
  return name;
}

// Throws if `parent` has commands below it, and was followed by a word that is none of them.
void CommandLine::refuse_unknown_command(const std::string& parent) const {
  const std::string prefix = parent.empty() ? "" : parent + " ";
  std::vector<std::string_view> names;
  for (const std::string_view name : names_) {
    if (name.starts_with(prefix) && name.find(' ', prefix.size()) == name.npos)
      names.push_back(name.substr(prefix.size()));
  }
  const std::vector<std::string> words = app_->remaining(true);
  if (names.empty() || words.empty() || (!parent.empty() && words.front().starts_with('-'))) return;
  const std::string_view closest = closest_word(words.front(), names);
  fail(ErrorCode::usage, "'{}{}' is not a command; {}", prefix, words.front(),
       closest.empty() ? fmt::format("see `shoal {}--help`", prefix)
                       : fmt::format("did you mean '{}{}'?", prefix, closest));
}

Action CommandLine::parse(int count, const char* const* words) {
  // CLI11 would read a game's argument like [a,b] as a list, so it sees only the first word after "--".
  const char* const* end = words + count;
  const char* const* dashes = std::find(words, end, std::string_view("--"));
  const bool starts_game = end - dashes > 1 && std::find(words, dashes, std::string_view("run")) != dashes;
  // Known before parsing, so that a usage error is reported in JSON too.
  arguments_.json = std::find(words, dashes, std::string_view("--json")) != dashes;
  try {
    app_->parse(starts_game ? static_cast<int>(dashes - words) + 2 : count, words);
  } catch (const CLI::CallForVersion& version) {
    return print(std::string(version.what()) + "\n");
  } catch (const CLI::CallForHelp&) {
    return print(app_->help());
  } catch (const CLI::ParseError& error) {
    const std::string name = chosen_name();
    refuse_unknown_command(name);
    if (!name.empty()) fail(ErrorCode::usage, "{}; see `shoal {} --help`", error.what(), name);
  }
  arguments_.command = chosen_name();
  if (arguments_.command.empty()) fail(ErrorCode::usage, "name a command; see `shoal --help`");
  if (starts_game && arguments_.command == "run")
    arguments_.game_command.insert(arguments_.game_command.end(), dashes + 2, end);
  return actions_[static_cast<size_t>(std::ranges::find(names_, arguments_.command) - names_.begin())];
}

}  // namespace shoal::cli

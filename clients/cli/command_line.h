// Declares commands and their options, and keeps the heavy parser out of the files that do so.
#pragma once

#include <memory>

#include "clients/cli/arguments.h"
#include "engine/runtime/context.h"

namespace CLI {
class App;
}

namespace shoal::cli {

struct Outcome {
  std::string output;
  int exit_code = 0;
};

// Runs a command once its options are parsed, and throws what the engine throws.
using Action = std::function<Outcome(Context&, const Arguments&)>;

struct OptionHelp {
  std::vector<std::string> names;  // "-v" and "--verbose", or "DIR"
  std::string value;               // such as "TEXT"; empty for a flag
  std::vector<std::string> choices;
  std::string help;
  bool required = false;
  bool repeats = false;

  bool is_positional() const { return !names.front().starts_with('-'); }
};

// What was declared of a command, or of the program itself.
struct CommandHelp {
  std::string name;
  std::string summary;
  std::string footer;  // examples are indented
  std::vector<OptionHelp> options;
  std::vector<CommandHelp> commands;
};

// A handle to one command. A name without dashes is positional. Each variable must outlive the parse.
class Command {
 public:
  explicit Command(CLI::App& app) : app_(&app) {}

  Command& text(const char* name, std::string& value, const char* help);
  Command& required(const char* name, std::string& value, const char* help);
  // Takes one of `choices`, in any letter case.
  Command& choice(const char* name, std::string& value, std::vector<std::string> choices, const char* help);
  Command& repeated(const char* name, std::vector<std::string>& values, const char* help);
  // Takes all the remaining positional words, and needs at least one.
  Command& words(const char* name, std::vector<std::string>& values, const char* help);
  Command& number(const char* name, double& value, double least, double most, const char* help);
  Command& flag(const char* name, bool& value, const char* help);
  // For a shared option that means something a little different here.
  Command& reword(const char* name, const char* help);

 private:
  CLI::App* app_;
};

class CommandLine {
 public:
  // `arguments` gets the options that every command has, and must outlive it.
  explicit CommandLine(Arguments& arguments);
  ~CommandLine();

  // `examples` has one line for each, without the leading "shoal NAME". A name like "node status" puts the
  // command below one that was added before.
  Command add(const char* name, const char* summary, std::string_view examples, Action action);

  // The chosen command's action, or one that prints the help or the version. Throws `usage`.
  Action parse(int count, const char* const* words);

  // All that was added so far, from which the man page and the completions are made.
  CommandHelp describe() const;

 private:
  void add_common(CLI::App& app);
  std::string chosen_name() const;
  void refuse_unknown_command(const std::string& parent) const;

  Arguments& arguments_;
  std::unique_ptr<CLI::App> app_;
  std::vector<std::string_view> names_;
  std::vector<Action> actions_;
};

}  // namespace shoal::cli

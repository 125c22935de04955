#include "clients/cli/manual_page.h"

#include <fmt/format.h>

#include <algorithm>

#include "protocol/text.h"

namespace shoal::cli {
namespace {

constexpr std::string_view kIndent = "  ";

// Keeps roff from reading it as markup, and from turning into typography what people will copy.
std::string escaped(std::string_view text) {
  std::string roff = text.starts_with('.') ? "\\&" : "";
  for (const char letter : text) {
    switch (letter) {
      case '\\':
        roff += "\\e";
        break;
      case '-':
        roff += "\\-";
        break;
      case '\'':
        roff += "\\(aq";
        break;
      case '"':
        roff += "\\(dq";
        break;
      case '`':
        roff += "\\(ga";
        break;
      case '~':
        roff += "\\(ti";
        break;
      case '^':
        roff += "\\(ha";
        break;
      default:
        roff += letter;
    }
  }
  return roff;
}

std::string option_form(const OptionHelp& option) {
  const std::string names = escaped(fmt::format("{}", fmt::join(option.names, ", ")));
  const std::string_view more = option.repeats ? "..." : "";
  if (option.is_positional()) return fmt::format("\\fI{}\\fR{}", names, more);
  if (option.value.empty()) return fmt::format("\\fB{}\\fR", names);
  const std::string value =
      option.choices.empty() ? option.value : fmt::format("{}", fmt::join(option.choices, "|"));
  return fmt::format("\\fB{}\\fR \\fI{}\\fR", names, escaped(value));
}

std::string option_entry(const OptionHelp& option) {
  return fmt::format(".TP\n{}\n{}\n", option_form(option), escaped(option.help));
}

std::string footer_text(std::string_view footer) {
  std::string roff = ".PP\n";
  bool in_example = false;
  for (const std::string_view line : split(footer, '\n')) {
    const bool is_example = line.starts_with(kIndent);
    if (is_example != in_example) roff += is_example ? ".RS 4\n.EX\n" : ".EE\n.RE\n";
    in_example = is_example;
    roff += line.empty() ? ".PP\n" : escaped(trimmed(line)) + "\n";
  }
  return in_example ? roff + ".EE\n.RE\n" : roff;
}

bool is_common(const OptionHelp& option, const CommandHelp& program) {
  return std::ranges::any_of(program.options, [&](const OptionHelp& common) {
    return common.names == option.names && common.help == option.help;
  });
}

std::string command_section(const std::string& name, const CommandHelp& command, const CommandHelp& program) {
  std::string synopsis = fmt::format("\\fB{}\\fR", escaped(name));
  std::string positionals;
  std::string required;
  std::string others;
  for (const OptionHelp& option : command.options) {
    if (is_common(option, program)) continue;
    if (option.is_positional()) {
      synopsis += option.required ? fmt::format(" {}", option_form(option))
                                  : fmt::format(" [{}]", option_form(option));
      positionals += option_entry(option);
      continue;
    }
    if (option.required) required += fmt::format(" {}", option_form(option));
    others += option_entry(option);
  }
  return fmt::format(".SS {}\n{}{} [\\fIOPTIONS\\fR]\n.PP\n{}.\n{}{}{}", escaped(name), synopsis, required,
                     escaped(command.summary), positionals, others, footer_text(command.footer));
}

}  // namespace

std::string manual_page(const CommandHelp& program) {
  std::string page = fmt::format(
      ".TH SHOAL 1 \"\" \"Shoal " SHOAL_VERSION
      "\" \"User Commands\"\n.nh\n.ad l\n"
      ".SH NAME\nshoal \\- publish, install and update games\n"
      ".SH SYNOPSIS\n\\fBshoal\\fR \\fICOMMAND\\fR [\\fIOPTIONS\\fR]\n"
      ".SH DESCRIPTION\n{}\n{}.SH OPTIONS\nEvery command takes these, but for \\fB\\-\\-version\\fR.\n",
      escaped(program.summary), footer_text(program.footer));
  for (const OptionHelp& option : program.options) page += option_entry(option);
  page += ".SH COMMANDS\n";
  for (const CommandHelp& command : program.commands) {
    const std::string name = program.name + " " + command.name;
    page += command_section(name, command, program);
    for (const CommandHelp& below : command.commands)
      page += command_section(name + " " + below.name, below, program);
  }
  return page;
}

}  // namespace shoal::cli

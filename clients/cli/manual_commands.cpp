#include "clients/cli/commands.h"
#include "clients/cli/manual_completion.h"
#include "clients/cli/manual_page.h"
#include "clients/cli/printer.h"

namespace shoal::cli {

void declare_manual_commands(CommandLine& line, Arguments&) {
  line.add("manual", "Print the man page", "| man -l -", [&line](Context&, const Arguments& arguments) {
    return Outcome{manual_page(line.describe()) + format_exit(arguments, 0, "")};
  });

  const auto typed = std::make_shared<std::vector<std::string>>();
  line.add("complete", "List what the last word can become; the shells' completions call it",
           "-- publish --effort ''",
           [&line, typed](Context&, const Arguments& arguments) {
             return Outcome{completions(line.describe(), *typed) + format_exit(arguments, 0, "")};
           })
      .words("WORD", *typed, "The words typed after 'shoal', after --");
}

}  // namespace shoal::cli

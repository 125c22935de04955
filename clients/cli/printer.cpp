#include "clients/cli/printer.h"

#include <fmt/core.h>

#include <iostream>

#include "clients/cli/json.h"
#include "protocol/text.h"

namespace shoal::cli {

std::string count_of(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string listing(const std::vector<std::string>& lines, std::string_view prefix) {
  constexpr size_t kMostPathsShown = 50;
  std::string text;
  for (size_t i = 0; i < std::min(lines.size(), kMostPathsShown); ++i)
    text += fmt::format("{}{}\n", prefix, printable(lines[i]));
  if (lines.size() > kMostPathsShown)
    text += fmt::format("{}and {} more; --json lists them all\n", prefix, lines.size() - kMostPathsShown);
  return text;
}

std::string format_seeded(const Arguments& arguments, uint64_t bytes_uploaded) {
  if (arguments.json) return json_line({{"bytes", {{"uploaded", bytes_uploaded}}}});
  return fmt::format("Uploaded {} to peers.\n", format_size(bytes_uploaded));
}

std::string format_exit(const Arguments& arguments, int exit_code, const std::string& error) {
  if (!arguments.json) return "";
  return json_line({{"exit_code", exit_code}, {"error", or_null(error)}}, exit_code == 0);
}

void print_now(std::string_view text) {
  std::cout << text << std::flush;
}

void print_listening(const std::string& url) {
  print_now(fmt::format("listening on {}\n", url));
}

}  // namespace shoal::cli

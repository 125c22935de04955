// Standard output, which holds each command's result as text for people or as one line of JSON.
// docs/cli.md lists the fields. Each format_ function returns all that its command prints.
#pragma once

#include "clients/cli/arguments.h"

namespace shoal::cli {

// "1 file", "2 files".
std::string count_of(size_t count, std::string_view noun);
// The first few of `lines`, each printable and after `prefix`.
std::string listing(const std::vector<std::string>& lines, std::string_view prefix);

std::string format_seeded(const Arguments& arguments, uint64_t bytes_uploaded);
// For a command with nothing else to tell, or one that failed. Empty without --json.
std::string format_exit(const Arguments& arguments, int exit_code, const std::string& error);

// For a command that goes on running afterwards.
void print_now(std::string_view text);
void print_listening(const std::string& url);

}  // namespace shoal::cli

#include "clients/cli/network_arguments.h"

#include "clients/cli/process.h"

namespace shoal::cli {
namespace {

// Long enough for a person to sign in.
constexpr int kStallTimeoutsForCommand = 8;

Credentials ask_for_credentials(const std::string& command, const std::string& url,
                                std::chrono::milliseconds patience) {
  const std::string output = read_command_output({"--auth-command", command, {{"SHOAL_URL", url}}, patience});
  Credentials credentials;
  for (std::string_view line : split(output, '\n')) {
    line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
    if (line.starts_with('?')) {
      credentials.query = line.substr(1);
    } else if (!line.empty()) {
      credentials.headers.emplace_back(line);
    }
  }
  return credentials;
}

}  // namespace

void declare_network_options(Command& command, NetworkArguments& to) {
  command.repeated("--header", to.headers, "'Name: value' to send to the source; may be repeated")
      .text("--auth-command", to.auth_command,
            "Prints headers or ?query for $SHOAL_URL; run again when they expire")
      .text("--ca-file", to.ca_file, "Certificates to trust in place of the system's")
      .text("--limit", to.limit, "Bytes a second to download at most, such as 5MB/s")
      .number("--stall-timeout", to.stall_seconds, 0.01, 3600,
              "Seconds of silence before a request is retried (default: 15)");
}

NetworkOptions network_options(const NetworkArguments& arguments) {
  NetworkOptions options{.headers = arguments.headers, .ca_file = arguments.ca_file};
  if (!arguments.limit.empty()) options.bytes_per_second = parse_size(arguments.limit);
  if (arguments.stall_seconds > 0)
    options.stall_timeout = std::chrono::milliseconds(static_cast<int64_t>(arguments.stall_seconds * 1000));
  if (!arguments.auth_command.empty()) {
    options.authorize = [command = arguments.auth_command,
                         patience = kStallTimeoutsForCommand * options.stall_timeout](
                            const std::string& url) { return ask_for_credentials(command, url, patience); };
  }
  return options;
}

}  // namespace shoal::cli

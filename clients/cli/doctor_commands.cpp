#include "clients/cli/commands.h"
#include "clients/cli/doctor_printer.h"
#include "clients/cli/network_arguments.h"
#include "clients/cli/typed_file.h"
#include "engine/publish/channel_change.h"
#include "protocol/names.h"
#include "protocol/time_text.h"
#include "store/files.h"

namespace shoal::cli {
namespace {

constexpr const char* kUsualTimeout = "10m";

struct DoctorArguments {
  std::string expected_version;
  std::string timeout;
  bool full = false;
  bool unlocked = false;
  bool wait = false;
};

// An install supplies whatever is not typed.
doctor::Options subject_of(FileSystem& fs, const Arguments& arguments) {
  std::optional<doctor::Options> remembered;
  if (!arguments.source.empty() && !is_url(arguments.source))
    remembered = doctor::options_of_install(fs, to_path(arguments.source));
  if (!remembered && arguments.trust.empty()) {
    fail(ErrorCode::usage,
         "'{}' holds no install; for a source, give the studio's public key or title file with --trust",
         printable(redacted(arguments.source)));
  }
  if (!remembered && arguments.device_id.empty() && !arguments.host.empty())
    fail(ErrorCode::usage, "--host describes one device; add --device-id, or name an install");

  doctor::Options options = remembered.value_or(
      doctor::Options{.source = arguments.source, .channel = std::string(kDefaultChannel)});
  if (!arguments.trust.empty()) options.title = read_typed_file(arguments.trust, parse_title_file);
  if (!arguments.channel.empty()) options.channel = to_channel_name(arguments.channel);
  options.mirrors.insert(options.mirrors.end(), arguments.mirrors.begin(), arguments.mirrors.end());
  NetworkArguments network = arguments.network;
  if (network.ca_file.empty()) network.ca_file = options.network.ca_file;
  options.network = network_options(network);
  if (!arguments.device_id.empty()) check_label(arguments.device_id, "device id");
  options.device_id = arguments.device_id;
  options.host = to_host_versions(arguments.host);
  return options;
}

void add_expectation(const Arguments& arguments, const DoctorArguments& own, doctor::Options& options) {
  if (!own.wait && !own.timeout.empty()) fail(ErrorCode::usage, "--timeout limits a wait; add --wait");
  if (own.expected_version.empty()) {
    if (own.wait || own.unlocked || !arguments.rollout.empty())
      fail(ErrorCode::usage, "--wait, --rollout and --unlocked need a version; add --expect VERSION");
    return;
  }
  check_label(own.expected_version, "version");
  options.expected_version = own.expected_version;
  if (!arguments.rollout.empty()) options.expected_share = parse_share(arguments.rollout);
  options.expects_key = own.unlocked;
  if (own.wait)
    options.patience =
        std::chrono::seconds(parse_duration(own.timeout.empty() ? kUsualTimeout : own.timeout));
}

Outcome run_doctor(Context& context, const Arguments& arguments, const DoctorArguments& own) {
  doctor::Options options = subject_of(context.fs, arguments);
  if (!arguments.version.empty()) check_label(arguments.version, "version");
  options.version = arguments.version;
  options.full = own.full;
  add_expectation(arguments, own, options);
  const doctor::Diagnosis diagnosis = doctor::diagnose(context, options);
  return {format_diagnosis(arguments, options, diagnosis), exit_code_of(diagnosis.harm)};
}

}  // namespace

void declare_doctor_commands(CommandLine& line, Arguments& to) {
  const auto own = std::make_shared<DoctorArguments>();
  Command command = line.add(
      "doctor", "Name what is wrong with a source or an install, and how to fix it",
      "https://cdn.example.com/game --trust game.title\n"
      "https://cdn.example.com/game --trust game.title --expect 1.1 --wait\n"
      "game/",
      [own](Context& context, const Arguments& parsed) { return run_doctor(context, parsed, *own); });
  command
      .required("SOURCE", to.source,
                "The repository as players see it, a URL or a folder; or a game's folder")
      .text("--trust", to.trust, "The studio's public key or title file (default: the install's)")
      .text("--channel", to.channel, "The channel to look at (default: the install's, or stable)")
      .repeated("--mirror", to.mirrors, "Another URL or folder to look at and compare; may be repeated")
      .text("--version", to.version, "An earlier version whose objects to check too")
      .flag("--full", own->full, "Hash every object, not only a sample")
      .text("--device-id", to.device_id, "Tell which release this device gets, and why")
      .repeated("--host", to.host, "NAME=VERSION of that device's app; may be repeated")
      .text("--expect", own->expected_version, "Fail only if players cannot get this version")
      .text("--rollout", to.rollout, "The exact percentage that it must be rolled out to")
      .flag("--unlocked", own->unlocked, "The channel must hold the key of that sealed release")
      .flag("--wait", own->wait, "Look again until they can")
      .text("--timeout", own->timeout, "How long to wait, such as 90s (default: 10m)");
  declare_network_options(command, to.network);
}

}  // namespace shoal::cli

#include "clients/cli/commands.h"
#include "clients/cli/json.h"
#include "engine/publish/unlock.h"
#include "protocol/seal_text.h"
#include "store/files.h"

namespace shoal::cli {
namespace {

UnlockRequest unlock_request(const Arguments& arguments) {
  if (arguments.seal.secrets.empty()) fail(ErrorCode::usage, "give the title's secret with --secret");
  UnlockRequest request{.repository = repository_address(arguments),
                        .version = arguments.version,
                        .reveals = arguments.seal.reveals};
  if (!arguments.channel.empty()) request.channel = to_channel_name(arguments.channel);
  return request;
}

Outcome run_secret(Context& context, const Arguments& arguments) {
  const std::string& file = arguments.seal.new_secret;
  write_new_secret(context.fs, to_path(file));
  if (arguments.json) return {json_line({{"secret", file}})};
  return {fmt::format("Wrote {}. Keep it secret and backed up: every sealed release's key comes from it.\n",
                      printable(file))};
}

Outcome run_unlock(Context& context, const Arguments& arguments) {
  const UnlockRequest request = unlock_request(arguments);
  const Channel channel = unlock(context, request, read_signing_key(arguments.signing));
  std::vector<std::string> locked;
  for (const Offer& offer : channel.offers) {
    if (offer.is_locked()) locked.push_back(offer.version);
  }
  if (arguments.json) {
    return {json_line({{"channel", request.channel},
                       {"version", request.version},
                       {"sequence", channel.position.sequence},
                       {"still_locked", locked}})};
  }
  std::string text = fmt::format("Unlocked {} on channel {}.\n", printable(request.version), request.channel);
  for (const std::string& version : locked) {
    text += fmt::format(
        "{0} is still locked, and players preload it; promoting {0} again adds a patch from {1}.\n",
        printable(version), printable(request.version));
  }
  return {text};
}

Outcome run_release_key(Context& context, const Arguments& arguments) {
  const std::string key = to_text(read_release_key(context, unlock_request(arguments)));
  return {arguments.json ? json_line({{"version", arguments.version}, {"key", key}}) : key + "\n"};
}

Command& with_unlock_request(Command& command, Arguments& to) {
  with_repository(command, to)
      .required("VERSION", to.version, "The sealed version")
      .text("--channel", to.channel, "Its channel (default: stable)")
      .repeated("--reveal", to.seal.reveals,
                "An earlier, locked version that its key may open too; may be repeated");
  declare_secret_option(command, to.seal);
  return command;
}

}  // namespace

void declare_seal_commands(CommandLine& line, Arguments& to) {
  line.add("secret", "Make a secret to seal a title's releases with", "studio.secret", run_secret)
      .required("FILE", to.seal.new_secret, "The file to write; never overwritten");

  Command unlock = line.add("unlock", "Publish a sealed release's key, so that players can install it",
                            "repo/ 2.0 --key studio.key --secret studio.secret", run_unlock);
  declare_key_options(with_unlock_request(unlock, to), to.signing);
  declare_edit_options(unlock, to.bucket);

  Command key = line.add("release-key", "Print a sealed release's key, for a host to hand to its players",
                         "repo/ 2.0 --secret studio.secret > 2.0.key", run_release_key);
  with_unlock_request(key, to);
}

}  // namespace shoal::cli

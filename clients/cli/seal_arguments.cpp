#include "clients/cli/seal_arguments.h"

#include "clients/cli/command_line.h"
#include "clients/cli/typed_file.h"
#include "protocol/seal_text.h"

namespace shoal::cli {
namespace {

// The error for a missing file would repeat the word, and CI keeps its logs.
const std::string& file_name(const std::string& typed) {
  if (mentions_secret(typed) || typed.starts_with("shoal-key-"))
    fail(ErrorCode::usage, "other users can see a command's words; name a file or a pipe that holds the key");
  return typed;
}

}  // namespace

void declare_secret_option(Command& command, SealArguments& to) {
  command.repeated("--secret", to.secrets, "The file of the secret that seals the title; may be repeated");
}

void declare_release_key_option(Command& command, SealArguments& to) {
  command.repeated("--release-key", to.release_keys,
                   "The file of a key for a release that is still locked; may be repeated");
}

std::shared_ptr<const HeldKeys> read_held_keys(const SealArguments& arguments) {
  const auto held = std::make_shared<HeldKeys>();
  for (const std::string& typed : arguments.secrets)
    held->secrets.push_back(read_typed_file(file_name(typed), parse_secret));
  for (const std::string& typed : arguments.release_keys)
    held->keys.push_back(read_typed_file(file_name(typed), parse_release_key));
  return held;
}

}  // namespace shoal::cli

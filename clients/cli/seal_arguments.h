// How a command is given a studio's secret or a release's key.
#pragma once

#include <memory>
#include <string>
#include <vector>

namespace shoal {
struct HeldKeys;
}

namespace shoal::cli {

class Command;

struct SealArguments {
  std::vector<std::string> secrets;
  std::vector<std::string> release_keys;
  std::string after;
  std::vector<std::string> reveals;
  std::string new_secret;
};

// `to` must outlive the parse.
void declare_secret_option(Command& command, SealArguments& to);
void declare_release_key_option(Command& command, SealArguments& to);

// For Context::held_keys. Throws `usage`.
std::shared_ptr<const HeldKeys> read_held_keys(const SealArguments& arguments);

}  // namespace shoal::cli

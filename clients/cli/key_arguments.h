// How a command is told which key signs.
#pragma once

#include <string>
#include <vector>

namespace shoal {
class PrivateKey;
}

namespace shoal::cli {

class Command;

struct KeyArguments {
  std::string key;
  std::vector<std::string> passphrase_files;
  std::string sign_command;
};

// `to` must outlive the parse. The second is for a command that may do without --key, and the third for one
// that names its keys otherwise.
void declare_key_options(Command& command, KeyArguments& to);
void declare_optional_key_options(Command& command, KeyArguments& to);
void declare_key_access(Command& command, KeyArguments& to);

// The key that `name` gives: a PEM file or env:VARIABLE, which with --sign-command may hold a public key. It
// may ask for a passphrase on the terminal. Throws `usage`.
PrivateKey read_private_key(const std::string& name, const KeyArguments& arguments);
// That of --key.
PrivateKey read_signing_key(const KeyArguments& arguments);

}  // namespace shoal::cli

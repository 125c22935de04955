// How a command is told which key signs.
#pragma once

#include <string>

namespace shoal {
class PrivateKey;
}

namespace shoal::cli {

class Command;

struct KeyArguments {
  std::string key;
};

// `to` must outlive the parse.
void declare_key_options(Command& command, KeyArguments& to);

// Throws `usage`.
PrivateKey read_signing_key(const KeyArguments& arguments);

}  // namespace shoal::cli

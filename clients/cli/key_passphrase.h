// A passphrase comes from a file, a variable or the terminal, and never from an argument, which other users
// can read. Each call throws `usage` or `cancelled`.
#pragma once

#include "clients/cli/key_arguments.h"
#include "protocol/keys.h"

namespace shoal::cli {

// Tries those that were given, and then asks. `name` is for the question.
PrivateKey unlock_key(std::string_view pem, const std::string& name, const KeyArguments& arguments);

// For a new key: the one that was given, or else one that is typed twice. Never empty.
std::string choose_passphrase(const KeyArguments& arguments);

}  // namespace shoal::cli

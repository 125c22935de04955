#pragma once

#include "protocol/keys.h"

namespace shoal::cli {

// A key whose every signature comes from running `command` in the shell, as docs/keys.md describes, and is
// verified. Signing throws as read_command_output() does, or `disk` for want of a temporary file.
PrivateKey key_behind_command(const PublicKey& key, const std::string& command);

}  // namespace shoal::cli

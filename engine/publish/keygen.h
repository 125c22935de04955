#pragma once

#include "store/file_system.h"

namespace shoal {

// Writes a new P-256 key that only its owner can read, and its public half, as durable PEM files.
// The first is encrypted, unless `passphrase` is empty. Throws `usage` if either exists. A failure leaves
// neither.
void write_new_key(FileSystem& fs, const Path& private_file, const Path& public_file,
                   std::string_view passphrase = {});

}  // namespace shoal

// The small public file that tells a client what to trust and where else to look. All functions are pure.
#pragma once

#include "protocol/key_set.h"

namespace shoal {

struct TitleFile {
  KeySet trust;  // the repository's key set after this one must be signed by these root keys
  std::vector<std::string> urls;
};

// A title file for a repository whose newest key set is `keys`.
std::string format_title_file(const KeySet& keys, std::span<const std::string> urls);

// Reads a title file, or a bare PEM public key, which trusts the first title that it meets. Throws `usage`.
TitleFile parse_title_file(std::string_view text);

}  // namespace shoal

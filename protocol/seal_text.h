// Secrets and release keys as one line of text each. Their prefixes differ, so that one is never taken for
// the other. All functions are pure, and no error repeats the text.
#pragma once

#include "protocol/seal.h"

namespace shoal {

std::string to_text(const StudioSecret& secret);
std::string to_text(const ReleaseKey& key);

// Both allow white space around it, a byte order mark and any letter case. They throw `usage`.
StudioSecret parse_secret(std::string_view text);
ReleaseKey parse_release_key(std::string_view text);

// Whether a secret stands anywhere in `text`.
bool mentions_secret(std::string_view text);

}  // namespace shoal

// The secret that every change to a node needs. No error quotes it.
#pragma once

#include "store/file_system.h"

namespace shoal::admin {

// The token in a file's text, without the white space around it. Throws `usage` if it is weak or malformed.
std::string parse_token(std::string_view text);

// The token at `path`, where the first call stores a new one that only the owner can read.
// Throws `disk` or `usage`.
std::string load_or_make_token(FileSystem& fs, const Path& path);

// Takes as long wherever they differ.
bool is_same_token(std::string_view first, std::string_view second);

}  // namespace shoal::admin

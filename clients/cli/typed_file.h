// Small files that people name on the command line.
#pragma once

#include "protocol/error.h"

namespace shoal::cli {

// Not through the seam, so that it may be a pipe, as in --key <(vault read ...). Throws `usage`.
std::string read_typed_text(const std::string& path);

// Passes the file's text to `parse`, and adds the path to any error.
template <typename Parse>
auto read_typed_file(const std::string& path, Parse parse) {
  const std::string text = read_typed_text(path);
  try {
    return parse(text);
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", path, error.what());
  }
}

}  // namespace shoal::cli

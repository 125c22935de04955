#include "store/files.h"

namespace shoal {

Path to_path(std::string_view utf8) {
  return utf8;
}

std::string to_utf8(const Path& path) {
  return path.generic_string();
}

std::string to_native_name(const Path& path) {
  return path.native();
}

}  // namespace shoal

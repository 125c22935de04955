#include "clients/cli/typed_file.h"

#include <fstream>

#include "protocol/limits.h"
#include "store/files.h"

namespace shoal::cli {

std::string read_typed_text(const std::string& path) {
  std::ifstream file(to_path(path), std::ios::binary);
  std::string text(limits::kTypedFileSize + 1, '\0');
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!file.is_open() || file.bad())
    fail(ErrorCode::usage, "cannot read the file {}; check its path and permissions", path);
  if (!file.eof())
    fail(ErrorCode::usage, "{} is larger than {} bytes; check that it is the right file", path,
         limits::kTypedFileSize);
  text.resize(static_cast<size_t>(file.gcount()));
  return text;
}

}  // namespace shoal::cli

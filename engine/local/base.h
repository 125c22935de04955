// Files that the host already has and Shoal only reads: a folder, or stored entries of an archive.
#pragma once

#include <unordered_map>

#include "engine/local/scanner.h"

namespace shoal {

struct BaseFile {
  std::string path;  // in the release
  Path file;
  Extent extent;
};

// What a base has under a path of the release. Nothing is known of its content.
struct Lent {
  ScanFile bytes;
  uint64_t fingerprint = 0;  // changes if the bytes may have
};

// Immutable, so any thread may use it. `fs` must outlive it.
class Base {
 public:
  // A location is a folder, a zip file, or "ZIP!FOLDER". One that is gone lends nothing.
  Base(FileSystem& fs, std::span<const std::string> locations, std::span<const BaseFile> listed);

  // Listed files come first, then archives, then folders, each in the order that they were given.
  std::optional<Lent> find(const std::string& path) const;

 private:
  FileSystem& fs_;
  std::unordered_map<std::string, std::pair<uint32_t, Extent>> listed_;  // an index into files_
  std::vector<Path> files_;
  std::vector<Path> folders_;
};

// A location as it should be remembered. Throws `usage` unless it is a folder or a zip file.
std::string to_base_location(FileSystem& fs, const std::string& typed);

}  // namespace shoal

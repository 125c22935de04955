// Looks at the game's folder without ever passing through a link.
#pragma once

#include <unordered_map>

#include "store/install_paths.h"

namespace shoal {

// It remembers which folders are real, so make a new one once folders have changed. One thread at a time.
class GameFolder {
 public:
  GameFolder(FileSystem& fs, const InstallPaths& paths) : fs_(fs), paths_(paths) {}

  // `missing` unless every parent is a real folder.
  FileInfo info(std::string_view path) {
    return is_folder(parent_of(path)) ? fs_.info(paths_.game(path)) : FileInfo{};
  }

  bool is_folder(std::string_view path) {
    if (path.empty()) return true;
    std::string key(path);
    if (const auto known = folders_.find(key); known != folders_.end()) return known->second;
    const bool real = info(path).type == FileType::directory;
    return folders_[std::move(key)] = real;
  }

  void note_folder(std::string_view path) { folders_[std::string(path)] = true; }

 private:
  FileSystem& fs_;
  const InstallPaths& paths_;
  std::unordered_map<std::string, bool> folders_;
};

}  // namespace shoal

// The record of a commit: every change to the game's folder, as steps that can be repeated safely.
// Paths are a release's: relative to that folder, with forward slashes.
#pragma once

#include "store/inventory.h"

namespace shoal {

struct Journal {
  // An owned file or link leaves. If it is no longer as described here, it is displaced.
  struct Vacate {
    std::string path;
    uint64_t size = 0;
    Stamp stamp = kNoStamp;
    std::string link_target;
    std::string retained_name;  // empty if no rollback needs it
  };
  // A big file gets its staged extents in place.
  struct Overwrite {
    std::string path;
    uint64_t size = 0;
    Stamp stamp = kNoStamp;  // to give it afterwards
    std::vector<Extent> extents;
  };

  std::string name;  // unique to this commit
  Hash release;      // whose stage supplies the new bytes
  bool discard_changes = false;

  // Clearing.
  std::vector<Vacate> vacate;
  std::vector<std::string> prune;    // folders to remove if empty, children first
  std::vector<std::string> respell;  // folders to give this letter case, parents first
  // Filling.
  std::vector<std::string> place;  // staged files, links and whole folders
  std::vector<Overwrite> overwrite;
  std::set<std::string> user_paths;  // are placed only if the player has made nothing there

  bool clears() const { return !vacate.empty() || !prune.empty() || !respell.empty(); }
};

Bytes encode_journal(const Journal& journal);

// Nothing if the file is missing. Throws `damaged`.
std::optional<Journal> read_journal(FileSystem& fs, const Path& path);

}  // namespace shoal

// Compares the game's folder with the release that is installed in it. Changes nothing.
#pragma once

#include "engine/local/base.h"
#include "protocol/release.h"
#include "store/install_paths.h"
#include "store/inventory.h"

namespace shoal {

// About one entry. One that is `user` or absent is not looked at: it is `exact`, but never `as_written`.
struct Finding {
  FileInfo info;
  bool as_written = false;  // its type and content are Shoal's
  bool exact = false;       // and so is its executable bit
  bool doubtful = false;    // only hashing can tell
  bool absent = false;      // from the folder, by choice
  bool borrowed = false;    // and a base holds its content
};

// A player may replace a folder that holds nothing of Shoal's, such as one for saves, with a link.
// That link and all below it are then left alone.
class LinkedFolders {
 public:
  explicit LinkedFolders(const Manifest& manifest) : entries_(manifest.entries) {}
  // Ask about the entries in order, each with what the disk has there.
  bool covers(size_t entry, const FileInfo& info);

 private:
  std::span<const Entry> entries_;
  std::set<std::string_view> linked_;
};

// Judges files by size and time alone. With no stamps, every file of the right size is doubtful.
std::vector<Finding> inspect(Context& context, const InstallPaths& paths, const Manifest& manifest,
                             std::span<const Stamp> stamps, const DiskTraits& disk);

// Hashes the doubtful files.
void settle_doubts(Context& context, const InstallPaths& paths, const Manifest& manifest,
                   const DiskTraits& disk, std::span<Finding> findings);

// Judges by their fingerprints the files that the inventory says are borrowed.
void inspect_borrowed(const Base& base, const Manifest& manifest, const Inventory& inventory,
                      std::span<Finding> findings);

// Hashes those that the above could not vouch for.
void settle_borrowed(Context& context, const Base& base, const Manifest& manifest,
                     std::span<Finding> findings);

struct EntryPlace {
  uint32_t entry = 0;
  Path file;
  uint64_t offset = 0;
};

// Which of these places hold their entry's content.
std::vector<bool> hash_entries(Context& context, const Manifest& manifest,
                               std::span<const EntryPlace> places);

inline bool has_right_mode(const Entry& entry, const FileInfo& info, const DiskTraits& disk) {
  return !disk.executable_bits || entry.executable == info.executable;
}

}  // namespace shoal

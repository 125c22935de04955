// What Shoal left on the disk: when it wrote each file, and which chunks it keeps for a rollback.
// Losing it costs a pass of hashing and the offline rollback, never correctness.
#pragma once

#include <map>
#include <set>

#include "protocol/hash.h"
#include "store/file_system.h"

namespace shoal {

// A file's modification time when its bytes were last known to be right.
using Stamp = int64_t;
inline constexpr Stamp kNoStamp = INT64_MIN;
// In place of a stamp: the entry is not in the folder, and is not meant to be.
inline constexpr Stamp kAbsent = INT64_MIN + 1;

struct RetainedChunk {
  uint64_t prefix = 0;  // of its id
  Extent extent;
};

struct RetainedFile {
  std::string name;
  std::vector<RetainedChunk> chunks;  // by ascending offset; never empty
};

struct Inventory {
  Hash release;
  std::vector<Stamp> stamps;  // one for each of that release's entries
  std::vector<RetainedFile> retained;
  bool needs_trim = false;                // the retained files may hold more than a rollback needs
  std::set<std::string> user_paths;       // that were written once
  std::map<uint32_t, uint64_t> borrowed;  // absent entries that a base holds, with its fingerprints
  bool incomplete = false;                // chosen groups have files still to come

  bool is_absent(uint32_t entry) const { return entry < stamps.size() && stamps[entry] == kAbsent; }
  bool lacks(uint32_t entry) const { return is_absent(entry) && !borrowed.contains(entry); }
  // Forgets that an entry was right, so that the next inspection hashes it.
  void doubt(uint32_t entry);

  // Changes whenever a chunk's place does.
  Hash placement() const;
};

Bytes encode_inventory(const Inventory& inventory);

// An empty inventory if the file is missing or damaged.
Inventory read_inventory(FileSystem& fs, const Path& path);

}  // namespace shoal

// The ciphertext that an install holds of locked releases: a file for each slice of an object, and a record
// for each release. Nothing here is trusted, so losing any of it costs only a download.
#pragma once

#include "protocol/offer.h"
#include "store/install_paths.h"

namespace shoal {

struct PreloadRecord {
  Offer offer;
  Hash base;  // the release that was installed when it was planned, or zeros
  std::vector<Hash> objects;
  std::vector<ObjectRef> torrents;  // of those, the ones that list the others' slices
  uint64_t size = 0;
  bool by_patch = false;
  bool complete = false;  // and durable
};

// Threads may read, and write different slices, at once. Only the holder of the updater's lock changes it.
// Changes throw `disk`, and a failure keeps the slices that were whole. `fs` must outlive it.
class PreloadFolder {
 public:
  PreloadFolder(FileSystem& fs, const InstallPaths& paths) : fs_(fs), root_(paths.own / "preload") {}

  bool exists() const { return fs_.info(root_).exists(); }

  // Changes whenever a record does.
  int64_t changed_at() const { return fs_.info(root_).modified_ns; }

  // Damaged ones count as missing.
  std::vector<PreloadRecord> records() const;
  std::optional<PreloadRecord> record_of(const Hash& release) const;
  // A complete one is saved only after its slices are durable.
  void save(const PreloadRecord& record);

  bool has_slice(const Part& slice) const;
  // Only for an object that a saved record names.
  void write_slice(const Part& slice, ByteView bytes);
  // Fills `to` from the slices of an object. False if some of it is missing or cannot be read.
  bool read(const Hash& object, uint64_t offset, MutableBytes to) const;

  // Deletes all that these releases' records do not name, and the folder if that is everything.
  void keep_only(std::span<const Hash> releases);

 private:
  Path record_path(const Hash& release) const;
  Path slice_path(const Hash& object, uint64_t offset) const;
  std::optional<PreloadRecord> read_record_at(const Path& path) const;

  FileSystem& fs_;
  Path root_;
};

}  // namespace shoal

// Where a release's new files are put together, beside the installed one. It keeps no record of progress:
// after a kill, whatever hashes right is done.
#pragma once

#include "protocol/release.h"
#include "store/install_paths.h"
#include "store/inventory.h"

namespace shoal {

enum class Treatment : uint8_t {
  keep,      // is right as it is, or is the player's
  write,     // is staged whole and moved into place
  in_place,  // has only its changed chunks staged
};

// Checked bytes for one position of the release's chunk list, and for every other that holds the same chunk.
struct StagePiece {
  uint32_t chunk = 0;
  ByteView bytes;
  // Where they were read from, if that was a file that the disk might share them with.
  File* origin = nullptr;
  uint64_t origin_offset = 0;
};

// write() may run on several threads at once for different chunks; other calls need the stage to themselves.
// Nothing touches the disk before create(). A failure leaves a stage that a later run can continue.
class Stage {
 public:
  // `release` must outlive the stage. `unchanged` marks the chunks of `in_place` files that need no writing.
  Stage(FileSystem& fs, const InstallPaths& paths, const Release& release, std::vector<Treatment> treatments,
        const std::vector<bool>& unchanged);

  Treatment treatment(size_t entry) const { return treatments_[entry]; }
  Path folder() const { return paths_.stage(release_.id); }
  Path file_of(size_t entry) const;
  uint64_t size_of(size_t entry) const { return sizes_[entry]; }

  // Whether a position has a place in the stage, and that place's offset in its entry's staged file.
  bool holds(uint32_t chunk) const { return status_[chunk] != Status::elsewhere; }
  uint64_t offset_of(uint32_t chunk) const { return offsets_[chunk]; }

  bool is_missing(uint32_t chunk) const { return status_[chunk] == Status::missing; }
  // For a chunk that an earlier run wrote. Threads may mark different chunks at once.
  void mark_present(uint32_t chunk) { status_[chunk] = Status::present; }

  // One position for each distinct chunk that is missing somewhere, ascending.
  std::vector<uint32_t> wanted() const;
  // In how many places the chunk at this position is missing.
  size_t missing_copies(uint32_t chunk) const;

  // Makes the folders, links and empty files, and reserves room for big ones.
  // `between` is called now and then, and may throw to stop it.
  void create(const std::function<void()>& between);

  // `between_writes` may throw to stop the rest.
  void write(std::span<const StagePiece> pieces, const std::function<void()>& between_writes);

  // Call once nothing is missing. Fills in the stamps of whole files, and returns all that must be synced.
  std::vector<Path> finish(std::span<Stamp> stamps);

 private:
  enum class Status : uint8_t { elsewhere, missing, present };

  std::unique_ptr<File> open(size_t entry) const;
  void link_twins();
  void remove_leftovers();
  void write_run(File& file, std::span<const StagePiece> run);

  FileSystem& fs_;
  const InstallPaths& paths_;
  const Release& release_;
  std::vector<Treatment> treatments_;
  std::vector<uint64_t> sizes_;  // of each entry's staged file
  std::vector<Stamp> stamps_;
  std::vector<Status> status_;
  std::vector<uint64_t> offsets_;
  std::vector<uint32_t> next_twin_;  // positions with one id form a ring
  std::vector<Path> folders_;
};

}  // namespace shoal

// One release as a game sees it under its lease.
#pragma once

#include <mutex>
#include <unordered_map>

#include "engine/play/play.h"
#include "engine/sync/session.h"
#include "protocol/release.h"

namespace shoal {

// Thread-safe. Opening it decodes no list, so that a huge install opens at once.
class View {
 public:
  // Takes a lease. Throws `untrusted` unless the host's trust covers the release, and `no_release` or
  // `damaged` if there is none. `fs` and `options` must outlive it.
  View(FileSystem& fs, const Path& folder, const PlayOptions& options);

  const InstallPaths& paths() const { return viewer_.paths; }
  const State& state() const { return state_; }
  const Lease& lease() const { return viewer_.lease; }
  const Offer& offer() const { return offer_; }
  const ReleaseHeader& header() const { return listed_.header; }
  const EntryTable& entries() const { return entries_; }
  const Base& base() const { return base_; }
  // With its entries and chunks, which the first call reads. Throws `damaged`.
  const Release& whole_release();

  // The file that `path` names, through any links. Throws `usage`.
  uint32_t find_file(std::string_view path) const;
  bool holds(uint32_t index) const;

  // A place that is known to be right, for one look at the disk.
  std::optional<Resolved> known_place(uint32_t index) const;
  // Hashes each place where these files may be, and remembers the right ones.
  void search(Context& context, std::span<const uint32_t> indexes);
  // So that the file is hashed again.
  void forget(uint32_t index);
  // Learns of files that arrived under the lease.
  void refresh();

 private:
  std::vector<ScanFile> candidates(const Entry& entry) const;

  FileSystem& fs_;
  const PlayOptions& options_;
  Viewer viewer_;
  State state_;
  Offer offer_;
  Release listed_;
  EntryTable entries_;
  Base base_;

  std::mutex whole_mutex_;
  std::optional<Release> whole_;

  mutable std::mutex mutex_;
  std::shared_ptr<const Inventory> inventory_;
  FileInfo inventory_info_;
  std::unordered_map<uint32_t, std::optional<ScanFile>> hashed_;  // nothing for a file under suspicion
};

}  // namespace shoal

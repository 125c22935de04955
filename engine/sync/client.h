// What a launcher does to an install. Every change means "make this folder equal that release".
//
// Each call blocks, uses the context's threads, and keeps nothing that it is given. Calls on one folder
// exclude each other, in any process, with `busy`. Each first finishes an interrupted commit. After a
// failure, cancel or crash the folder is wholly the old release or wholly the new one, and the same call
// continues from what was downloaded.
#pragma once

#include <map>

#include "engine/sources/open_source.h"
#include "protocol/title_file.h"
#include "store/locks.h"

namespace shoal {

class Swarm;

struct SyncOptions {
  // An install remembers these; empty keeps what it has.
  std::string source;
  std::string channel;
  std::vector<std::string> mirrors;

  NetworkOptions network;        // of which only `ca_file` is remembered
  Swarm* swarm = nullptr;        // null turns peers off; afterwards it goes on serving what was downloaded
  std::vector<Path> reuse;       // folders that may hold some of the chunks
  bool discard_changes = false;  // overwrite changed and foreign files rather than displace them
  bool stage_only = false;       // download, but leave the commit to a later call
  bool dry_run = false;          // plan, and change nothing
  uint64_t smallest_in_place = 32 * kMiB;  // smaller files are always replaced whole
};

struct SyncReport {
  std::string version;           // that the folder was made equal to, or would be
  std::string from_version;      // empty for a new install
  std::string offered_version;   // by the channel, when it was last seen
  bool channel_checked = false;  // by this call
  bool pinned = false;
  bool changed = false;  // whether files changed, or would
  bool staged = false;   // whether a commit is still to come
  size_t files_written = 0;
  uint64_t bytes_from_origin = 0;
  uint64_t bytes_from_node = 0;
  uint64_t bytes_from_peers = 0;
  uint64_t bytes_reused = 0;  // of the release's plain size
  uint64_t requests = 0;
  uint64_t download_planned = 0;  // all that the origin sends for this plan, metadata included
  uint64_t disk_needed = 0;
  uint64_t disk_free = 0;
  std::vector<Displacement> displaced;
};

// Installs `version`, and pins it, or else the channel's newest release. Files that are already in the folder
// are reused, and an install of the same title is updated. `options.source` is required.
SyncReport install(Context& context, const Path& folder, const TitleFile& title, const std::string& version,
                   const SyncOptions& options);

// Moves to the channel's newest release, unless pinned, and restores files whose size or time changed.
// If the source is unreachable but that release is staged or retained, it goes ahead.
SyncReport update(Context& context, const Path& folder, const SyncOptions& options);

// Hashes every file and restores the installed release. Uses the network only for chunks that are lost.
SyncReport repair(Context& context, const Path& folder, const SyncOptions& options);

// Pins the previous release, with no network. Throws `no_release` if there is none, or after a rollback.
SyncReport rollback(Context& context, const Path& folder, const SyncOptions& options);

// Moves to `version` and stays there until unpin(). A staged or retained version needs no network.
SyncReport pin(Context& context, const Path& folder, const std::string& version, const SyncOptions& options);

// Lets the next update follow the channel again. Returns whether there was a pin.
bool unpin(Context& context, const Path& folder);

// Removes what Shoal wrote. Foreign, `user` and displaced files stay.
SyncReport uninstall(Context& context, const Path& folder, const SyncOptions& options);

struct VerifyReport {
  std::string version;
  size_t files = 0;
  uint64_t size = 0;
  std::vector<std::string> missing;
  std::vector<std::string> changed;

  bool is_whole() const { return missing.empty() && changed.empty(); }
};

// Hashes every file of the installed release, with no network. Damage is reported, not thrown.
VerifyReport verify(Context& context, const Path& folder);

struct Status {
  std::string title;
  std::string source;  // without any token
  std::string channel;
  std::string version;  // empty while a first install is unfinished
  std::string previous_version;
  std::string staged_version;   // that is ready to commit
  std::string offered_version;  // by the channel, when it was last seen
  bool pinned = false;
  size_t files = 0;
  uint64_t size = 0;
  std::map<std::string, std::string> meta;
  size_t displaced_files = 0;  // all that lie in .shoal/displaced
  uint64_t displaced_size = 0;
};

// Reads no game file and uses no network. It works beside a running update.
Status status(Context& context, const Path& folder);

// Holds the installed release for a game that is about to start. Throws `no_release` if there is none yet.
Lease lease(Context& context, const Path& folder);

}  // namespace shoal

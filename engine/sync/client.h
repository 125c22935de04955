// What a launcher does to an install. Every change means "make this folder equal that release".
//
// Each call blocks, uses the context's threads, and keeps nothing that it is given. Calls on one folder
// exclude each other, in any process, with `busy`. Each first finishes an interrupted commit. After a
// failure, cancel or crash the folder is wholly the old release or wholly the new one, and the same call
// continues from what was downloaded.
#pragma once

#include <exception>
#include <map>

#include "engine/local/base.h"
#include "engine/sources/open_source.h"
#include "protocol/groups.h"
#include "protocol/requirements.h"
#include "protocol/title_file.h"
#include "store/locks.h"

namespace shoal {

class Swarm;

// Between a smaller download and an earlier finish.
enum class Preference { automatic, bytes, time };

struct SyncOptions {
  // An install remembers these; empty keeps what it has.
  std::string source;
  std::string channel;
  std::vector<std::string> mirrors;
  std::string device_id;  // decides its place in rollouts; by default, a random one
  HostVersions host;
  std::vector<std::string> groups;  // from to_group_words()
  std::vector<std::string> bases;   // read-only folders, zip files, or "FILE.apk!FOLDER"; "none" forgets them

  std::vector<BaseFile> base_files;  // for a host that lists its base itself
  std::optional<TitleFile> trust;    // that the host compiled in, which outranks what the disk remembers
  NetworkOptions network;            // of which only `ca_file` is remembered
  Swarm* swarm = nullptr;        // null turns peers off; afterwards it goes on serving what was downloaded
  std::vector<Path> reuse;       // folders that may hold some of the chunks
  bool discard_changes = false;  // overwrite changed and foreign files rather than displace them
  bool stage_only = false;       // download, but leave the commit to a later call
  bool dry_run = false;          // plan, and change nothing
  bool required_only = false;    // other groups keep what needs no download, and get the rest later
  bool metered = false;          // implies that, and a preference for bytes
  Preference preference = Preference::automatic;
  std::optional<uint64_t> download_limit;  // a plan for more ends with `awaits_consent`
  // On the bytes kept for rollbacks. An install remembers it, and UINT64_MAX lifts it.
  std::optional<uint64_t> retain_limit;
  // Called on the calling thread when the game can start, and other groups or a preload are still to come.
  std::function<void()> on_playable;
  uint64_t smallest_in_place = 32 * kMiB;  // smaller files are always replaced whole
};

struct SyncReport {
  std::string version;           // that the folder was made equal to, or would be
  std::string from_version;      // empty for a new install
  std::string offered_version;   // to this device, when the channel was last seen
  bool channel_checked = false;  // by this call
  bool pinned = false;
  bool changed = false;                // whether files changed, or would
  bool staged = false;                 // whether a commit is still to come
  bool awaits_consent = false;         // so nothing was downloaded but metadata
  bool complete = true;                // false if chosen groups have files still to come
  std::string locked_version;          // a sealed release that this device gets once it has the key
  bool preloaded = false;              // whether all that it needs of that release is on this disk
  bool preload_fetched = false;        // by this call
  std::exception_ptr preload_failure;  // that did not fail this call
  bool awaits_key = false;             // so nothing was installed, since no other release will do
  size_t files_written = 0;
  uint64_t bytes_from_origin = 0;
  uint64_t bytes_from_node = 0;
  uint64_t bytes_from_peers = 0;
  uint64_t size = 0;                                // of the files that the install holds, or would
  uint64_t bytes_reused = 0;                        // of that size
  std::map<std::string, uint64_t> bytes_by_mirror;  // of the origin's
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
// If the source is unreachable but that release is staged, retained or preloaded, it goes ahead. Like
// install(), it then preloads a locked release, unless `required_only` or `metered` is set.
SyncReport update(Context& context, const Path& folder, const SyncOptions& options);

// Hashes every file and restores the installed release. Uses the network only for chunks that are lost.
SyncReport repair(Context& context, const Path& folder, const SyncOptions& options);

// Pins the previous release, with no network. Throws `no_release` if there is none, or after a rollback.
SyncReport rollback(Context& context, const Path& folder, const SyncOptions& options);

// Moves to `version` and stays there until unpin(). A staged or retained version needs no network.
SyncReport pin(Context& context, const Path& folder, const std::string& version, const SyncOptions& options);

// Adds and drops groups, by name or tag, and fetches all that the chosen ones lack. The release stays, so it
// works under a lease. Throws `usage` for an unknown word, or a group that cannot be dropped.
SyncReport change_groups(Context& context, const Path& folder, std::span<const std::string> add,
                         std::span<const std::string> drop, const SyncOptions& options);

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
// Of `options`, only the bases count.
VerifyReport verify(Context& context, const Path& folder, const SyncOptions& options = {});

// What the last channel seen means for this install and host.
enum class Verdict {
  current,
  update_available,
  update_required,  // the installed release may not start, and an update cures that
  app_too_old,      // a release that it should get needs a newer host
};

struct GroupStatus {
  Group group;
  Need need = Need::none;
  size_t files = 0;
  uint64_t size = 0;
  size_t files_held = 0;
  uint64_t size_held = 0;
};

struct Status {
  std::string title;
  std::string source;  // without any token
  std::string channel;
  std::string device_id;
  std::string version;  // empty while a first install is unfinished
  std::string previous_version;
  std::string staged_version;   // that is ready to commit
  std::string offered_version;  // to this device, when the channel was last seen
  std::string locked_version;   // these two as in SyncReport
  bool preloaded = false;
  Verdict verdict = Verdict::current;
  bool startable = false;
  std::string reason;  // why it is not startable, or else why the app is too old
  bool pinned = false;
  bool confirmed = false;
  unsigned failures = 0;                 // of the installed release, while it is unconfirmed
  std::vector<std::string> quarantined;  // versions
  size_t files = 0;
  uint64_t size = 0;
  std::map<std::string, std::string> meta;
  std::map<std::string, std::string> offered_meta;  // only from check()
  std::vector<GroupStatus> groups;
  size_t displaced_files = 0;  // all that lie in .shoal/displaced
  uint64_t displaced_size = 0;
};

// Reads no game file and uses no network. It works beside a running update. `host` may be empty, for the
// versions that the install remembers.
Status status(Context& context, const Path& folder, const HostVersions& host = {});

// Asks the channel first, and remembers its answer. Downloads no content.
Status check(Context& context, const Path& folder, const SyncOptions& options);

// Holds the installed release, whatever it is. Throws `no_release` if there is none yet.
Lease lease(Context& context, const Path& folder);

}  // namespace shoal

// What a running game holds: a lease on its release, checked files, and the circuit breaker.
#pragma once

#include "engine/sync/client.h"

namespace shoal {

struct PlayOptions {
  // For all that it fetches. Its `trust`, `host` and bases also decide what may be handed out.
  SyncOptions sync;
  bool hash_everything = false;  // rather than only `critical` files
  bool counts_as_start = true;   // so that a crash before confirm() is a failure of the release
};

// Where a file's checked bytes are.
struct Resolved {
  Path file;
  Extent extent;  // all of the file, unless it lies inside a base's archive
};

// What a call did to the folder under the game.
struct Reload {
  std::string from_version;
  std::string version;                     // differs if the release changed
  bool fell_back = false;                  // and `from_version` is quarantined
  std::vector<std::string> changed_paths;  // added, changed, repaired or removed
};

// Thrown in place of a download that is over the limit.
class AwaitsConsent : public Error {
 public:
  AwaitsConsent(const std::string& message, uint64_t bytes)
      : Error(ErrorCode::waiting, message), size(bytes) {}

  uint64_t size;
};

// Any thread may call it, also while other calls and a download for the same folder are under way. Calls that
// take a context block, and use its threads, progress and cancel flag; the others are quick. After a failure
// it still holds a whole release. A `limit` stands in for the options' download limit during that call.
class Play {
 public:
  static constexpr unsigned kFailuresToFallBack = 3;

  // Counts the starts that crashed, and may fall back at once. Uses no network, unless that needs chunks
  // which were not retained. Throws `untrusted` unless the host's trust covers the release, and `no_release`
  // if there is none, it does not fit the host, or the last channel seen forbids it. `context.fs` must
  // outlive the object; `context` need not.
  Play(Context& context, const Path& folder, PlayOptions options, std::optional<uint64_t> limit = {});
  // Ends the lease, and the start as one that did not crash.
  ~Play();

  // The fallback that opening made, if any, and what a commit that it had to finish moved aside.
  const Reload& opening() const;
  const std::vector<Displacement>& displaced() const;

  std::string version() const;
  std::map<std::string, std::string> meta() const;

  // Whether this release, or the one that it would fall back to, names `path`.
  bool has_had(std::string_view path) const;

  // Nothing if the file must first be hashed or fetched. Throws `usage` if the release has no such file.
  std::optional<Resolved> resolve_ready(std::string_view path) const;
  // Hashes it where that is due, repairs it, or fetches it ahead of any other download. The answer holds
  // until the lease ends, the release changes or the file's group is dropped. Throws as the above and as
  // update() does, or AwaitsConsent.
  Resolved resolve(Context& context, std::string_view path, std::optional<uint64_t> limit = {});
  // Hashes each critical file that the install holds, and repairs in the folder those that it reports.
  VerifyReport check_critical(Context& context, std::optional<uint64_t> limit = {});

  // Makes this the release that later ones fall back to, and forgets its failures. Throws `busy` while the
  // release is being changed.
  void confirm();
  // Repairs `path`, or with an empty one all files, and counts a failure. The last that an unconfirmed
  // release is allowed goes back to the confirmed one; if another game holds a lease, the next start does.
  Reload report_failure(Context& context, std::string_view path, std::optional<uint64_t> limit = {});
  // Its two halves. The first is quick, and only logs what goes wrong. The second may be run again.
  void count_failure(const Context& context);
  Reload recover(Context& context, std::string_view path, std::optional<uint64_t> limit);

  // Trades the lease for a commit of the staged release, with no network. Changes nothing if none is staged.
  // Throws `busy` if another game or an updater holds the folder.
  Reload commit_staged(Context& context);

  // A phone may end a game in the background, which is no crash.
  void suspend();
  void resume();

  // Programs that this process starts from now on hold the lease too.
  void share_with_children();

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace shoal

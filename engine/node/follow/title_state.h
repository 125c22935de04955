// All that a node knows of a title, kept on its disk and reflected in the cache's pins. Thread-safe.
#pragma once

#include <set>

#include "engine/node/follow/release_policy.h"
#include "engine/node/follow/title_trust.h"
#include "engine/node/surroundings.h"
#include "engine/node/wakeup.h"

namespace shoal::caching {

class TitleState {
 public:
  // Reads `file`, and starts afresh if it is missing or damaged. `title` must outlive it.
  TitleState(Surroundings& title, const TitleOptions& options, const Path& file);

  // Copies, which later changes leave alone.
  TitleTrust trust() const;
  ReleasePolicy policy() const;
  std::optional<Bytes> signed_file(const std::string& path) const;
  // The newest copy of a channel whose release can be installed from the cache alone, if there is one.
  std::optional<Bytes> installable_channel(const std::string& name) const;
  bool has_keys() const;

  std::set<std::string> followed_channels(bool with_sought = true) const;
  // Has a channel that a player asked for looked for. Returns false if too many are.
  bool look_for(const std::string& channel);
  // Ends the search for those that all upstreams have been asked for since a time.
  void end_searches(const std::function<bool(SteadyClock::time_point since)>& has_looked);

  // Neither throws: what cannot be saved is used all the same, and saved at the next call.
  void take(const SignedFiles& found);
  void learn(const std::function<void(ReleasePolicy&)>& change);
  // Throws what `change` throws, or `disk`, and then changes nothing. A purge goes ahead on a full disk,
  // since that is how it is emptied.
  void decide(const std::function<void(ReleasePolicy&)>& change, bool is_purge = false);

  // Counts the changes that may give the preloader work, each of which rings `news`.
  uint64_t revision() const { return revision_; }
  Wakeup news;

  // Call it once the title is sure to stay, and when a release may have become whole.
  void apply_pins();
  // Drops the pins, and the admin's decisions. Nothing is saved or pinned from then on.
  void close();

 private:
  TitleState(Surroundings& title, const TitleOptions& options, Path file, TitleRecord record);
  void adopt_channels();
  void set_pins();
  bool is_whole(const KnownRelease& release) const;
  void keep_earlier(const std::string& name, const Bytes& file);
  bool is_installable(const std::string& name, ByteView file) const;
  void save(const ReleasePolicy& policy);
  void apply();

  Surroundings& title_;
  const Path file_;
  std::atomic<uint64_t> revision_{0};
  mutable std::mutex mutex_;
  TitleTrust trust_;
  ReleasePolicy policy_;
  std::vector<EarlierChannel> earlier_;                    // the newest first
  std::map<std::string, SteadyClock::time_point> sought_;  // since then
  bool is_saved_ = true;
  bool is_closed_ = false;
};

}  // namespace shoal::caching

// Which of a title's releases a node knows, preloads and pins. It does no I/O; one thread at a time.
#pragma once

#include "engine/node/node_options.h"
#include "protocol/channel.h"
#include "store/object_cache_title.h"

namespace shoal::caching {

class ReleasePolicy {
 public:
  ReleasePolicy(const TitleOptions& options, std::vector<ReleaseWish> wishes,
                std::vector<KnownRelease> releases);

  const std::vector<std::string>& configured_channels() const { return channels_; }
  const std::vector<ReleaseWish>& wishes() const { return wishes_; }
  const std::vector<KnownRelease>& releases() const { return releases_; }

  bool is_current(const KnownRelease& release) const;
  bool is_wanted(const KnownRelease& release) const { return is_wished(release, false); }
  bool is_pinned(const KnownRelease& release) const { return is_wished(release, true); }
  bool is_pinned_as_a_whole() const;
  bool matches(const ReleaseWish& wish, const KnownRelease& release) const;
  // Until a pinned channel's new release is whole, the last one that is stays pinned too.
  std::vector<Hash> pinned_objects(const std::function<bool(const KnownRelease&)>& is_whole) const;

  void note_channel(const std::string& name, const Channel& channel);
  // For a release from a channel's history.
  void note_release(const std::string& channel, const Offer& offer);
  void note_objects(const Offer& offer, const std::vector<ObjectRef>& objects, Extent patch_objects = {});

  // These throw `usage`, and then change nothing.
  void wish(const ReleaseWish& wish);
  void unpin(const ReleaseWish& choice);
  // Returns the objects that only the purged releases need.
  std::vector<Hash> purge(const ReleaseWish& choice);

  // Drops all wishes, and all marks of purges.
  void forget_decisions();

 private:
  bool is_wished(const KnownRelease& release, bool as_pin) const;
  bool covers(const ReleaseWish& choice, const ReleaseWish& wish) const;

  std::vector<std::string> channels_;
  std::optional<ReleaseWish> configured_;
  std::vector<ReleaseWish> wishes_;
  std::vector<KnownRelease> releases_;
  std::map<std::string, Channel> current_;
};

}  // namespace shoal::caching

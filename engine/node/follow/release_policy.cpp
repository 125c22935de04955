#include "engine/node/follow/release_policy.h"

#include <unordered_set>

namespace shoal::caching {
namespace {

constexpr size_t kMostWishes = 256;
// That are neither offered nor wished for. The objects of older ones stay until they are evicted.
constexpr size_t kMostPastReleases = 32;

bool fits(const std::string& pattern, const std::string& name) {
  return pattern.empty() || pattern == name;
}

bool is_chosen(const ReleaseWish& choice, const KnownRelease& release) {
  return fits(choice.channel, release.channel) && fits(choice.version, release.offer.version);
}

}  // namespace

ReleasePolicy::ReleasePolicy(const TitleOptions& options, std::vector<ReleaseWish> wishes,
                             std::vector<KnownRelease> releases)
    : wishes_(std::move(wishes)), releases_(std::move(releases)) {
  for (const std::string& channel : options.channels) channels_.push_back(to_channel_name(channel));
  if (options.preload || options.pinned) configured_ = ReleaseWish{.pinned = options.pinned};
  // Settings that pin a title outlast a purge.
  for (KnownRelease& release : releases_) release.purged = release.purged && !options.pinned;
}

bool ReleasePolicy::is_current(const KnownRelease& release) const {
  const auto channel = current_.find(release.channel);
  return channel != current_.end() && std::ranges::count(channel->second.offers, release.offer) > 0;
}

bool ReleasePolicy::matches(const ReleaseWish& wish, const KnownRelease& release) const {
  return (wish.channel.empty() ? std::ranges::count(channels_, release.channel) > 0
                               : wish.channel == release.channel) &&
         (wish.version.empty() ? is_current(release) : wish.version == release.offer.version);
}

bool ReleasePolicy::is_wished(const KnownRelease& release, bool as_pin) const {
  const auto applies = [&](const ReleaseWish& wish) {
    return (wish.pinned || !as_pin) && matches(wish, release);
  };
  return !release.purged && ((configured_ && applies(*configured_)) || std::ranges::any_of(wishes_, applies));
}

bool ReleasePolicy::is_pinned_as_a_whole() const {
  const auto pins_all = [](const ReleaseWish& wish) {
    return wish.pinned && wish.channel.empty() && wish.version.empty();
  };
  return (configured_ && pins_all(*configured_)) || std::ranges::any_of(wishes_, pins_all);
}

std::vector<Hash> ReleasePolicy::pinned_objects(
    const std::function<bool(const KnownRelease&)>& is_whole) const {
  std::vector<Hash> ids;
  const auto add = [&](const KnownRelease& release) {
    for (const ObjectRef& object : release.objects) ids.push_back(object.id);
  };
  for (const KnownRelease& release : releases_) {
    if (!is_pinned(release)) continue;
    add(release);
    if (const auto channel = current_.find(release.channel); channel != current_.end())
      ids.push_back(channel->second.history.id);
    if (!is_current(release) || is_whole(release)) continue;
    const auto is_earlier = [&](const KnownRelease& other) {
      return other.channel == release.channel && !is_current(other) && !other.purged &&
             !other.objects.empty();
    };
    auto stand_in = std::ranges::find_if(
        releases_, [&](const KnownRelease& other) { return is_earlier(other) && is_whole(other); });
    // Even a partial one holds packs that the new list will name.
    if (stand_in == releases_.end() && release.objects.empty())
      stand_in = std::ranges::find_if(releases_, is_earlier);
    if (stand_in != releases_.end()) add(*stand_in);
  }
  return ids;
}

void ReleasePolicy::note_channel(const std::string& name, const Channel& channel) {
  // A purge is not meant for a release that the studio brings back. The first call tells only what was
  // stored.
  for (KnownRelease& release : releases_) {
    const bool returns = release.channel == name && current_.contains(name) && !is_current(release) &&
                         std::ranges::count(channel.offers, release.offer.version, &Offer::version) > 0;
    if (returns) release.purged = false;
  }
  current_[name] = channel;
  for (auto offer = channel.offers.rbegin(); offer != channel.offers.rend(); ++offer)
    note_release(name, *offer);
  size_t past = 0;
  std::erase_if(releases_, [&](const KnownRelease& release) {
    return !is_current(release) && !is_wanted(release) && ++past > kMostPastReleases;
  });
}

void ReleasePolicy::note_release(const std::string& channel, const Offer& offer) {
  const auto known = std::ranges::find_if(releases_, [&](const KnownRelease& release) {
    return release.channel == channel && release.offer.version == offer.version;
  });
  if (known == releases_.end()) {
    releases_.insert(releases_.begin(), {channel, offer});
    return;
  }
  known->offer = offer;
}

void ReleasePolicy::note_objects(const Offer& offer, const std::vector<ObjectRef>& objects,
                                 Extent patch_objects) {
  for (KnownRelease& release : releases_) {
    if (release.offer.layout != offer.layout) continue;
    release.objects = objects;
    release.patch_objects = patch_objects;
  }
}

void ReleasePolicy::wish(const ReleaseWish& wish) {
  const auto same = std::ranges::find_if(wishes_, [&](const ReleaseWish& other) {
    return other.channel == wish.channel && other.version == wish.version;
  });
  if (same != wishes_.end()) {
    same->pinned = same->pinned || wish.pinned;
  } else if (wishes_.size() < kMostWishes) {
    wishes_.push_back(wish);
  } else {
    fail(ErrorCode::usage, "a title has at most {} pins and preloads; purge some first", kMostWishes);
  }
  for (KnownRelease& release : releases_) release.purged = release.purged && !matches(wish, release);
}

bool ReleasePolicy::covers(const ReleaseWish& choice, const ReleaseWish& wish) const {
  const bool names_version_there =
      wish.channel.empty() && !wish.version.empty() && std::ranges::count(channels_, choice.channel) > 0;
  return (fits(choice.channel, wish.channel) || names_version_there) && fits(choice.version, wish.version);
}

void ReleasePolicy::unpin(const ReleaseWish& choice) {
  const auto would_stay = [&](const ReleaseWish& wish) {
    return wish.pinned && std::ranges::any_of(releases_, [&](const KnownRelease& release) {
             return is_chosen(choice, release) && matches(wish, release);
           });
  };
  if (configured_ && (would_stay(*configured_) || (configured_->pinned && covers(choice, *configured_)))) {
    fail(ErrorCode::usage, "the node's settings pin this title; change them there, and start the node again");
  }
  if (std::ranges::any_of(
          wishes_, [&](const ReleaseWish& wish) { return !covers(choice, wish) && would_stay(wish); })) {
    fail(ErrorCode::usage, "a wider pin covers that; unpin the whole title, and then pin what is to stay");
  }
  for (ReleaseWish& wish : wishes_) wish.pinned = wish.pinned && !covers(choice, wish);
}

void ReleasePolicy::forget_decisions() {
  wishes_.clear();
  for (KnownRelease& release : releases_) release.purged = false;
}

std::vector<Hash> ReleasePolicy::purge(const ReleaseWish& choice) {
  const auto is_purged = [&](const KnownRelease& release) { return is_chosen(choice, release); };
  const size_t dropped =
      std::erase_if(wishes_, [&](const ReleaseWish& wish) { return covers(choice, wish); });
  if (dropped == 0 && !covers(choice, {}) && std::ranges::none_of(releases_, is_purged)) {
    fail(ErrorCode::usage, "the node holds no such release; its status lists those that it has");
  }
  std::unordered_set<Hash> ids;
  for (KnownRelease& release : releases_) {
    if (!is_purged(release)) continue;
    release.purged = true;
    for (const ObjectRef& object : release.objects) ids.insert(object.id);
  }
  for (const KnownRelease& release : releases_) {
    if (release.purged) continue;
    for (const ObjectRef& object : release.objects) ids.erase(object.id);
  }
  return {ids.begin(), ids.end()};
}

}  // namespace shoal::caching

#include "engine/node/title.h"

#include "engine/node/fill/folder_filler.h"
#include "engine/node/follow/seeding.h"
#include "engine/runtime/parallel.h"

namespace shoal::caching {
namespace {

constexpr size_t kShownDigits = 8;
// Counting a large release takes a while, so one that is of no more interest is counted seldom.
constexpr size_t kManyObjects = 500;
constexpr std::chrono::seconds kLongestLag{20};
constexpr size_t kMostCounts = 1024;

Surroundings& named(Surroundings& title, const std::string& name) {
  title.rename(name);
  return title;
}

}  // namespace

Hash identity_of(const TitleOptions& options) {
  const KeySet& trust = options.title_file.trust;
  if (trust.root_keys.empty()) fail(ErrorCode::usage, "a title needs a title file or a public key");
  return trust.title.empty() ? trust.root_keys.front().id() : sha256(as_bytes(trust.title));
}

Title::Title(Commons& node, const TitleOptions& options)
    : identity(identity_of(options)),
      first_name(options.title_file.trust.title.empty() ? "key-" + identity.hex().substr(0, kShownDigits)
                                                        : options.title_file.trust.title),
      surroundings(node, static_cast<uint32_t>(identity.prefix()) | 1),
      upstreams_(options),
      state_(named(surroundings, first_name), options, node.cache.root() / "titles" / identity.hex()),
      fills_(surroundings, !upstreams_.folders.empty(), [this] { web_.wake(); }),
      web_(surroundings, upstreams_.urls, upstreams_.network),
      preloader_(surroundings, state_, fills_) {
  for (const std::string& folder : upstreams_.folders)
    followers_.emplace_back(surroundings, state_, std::span(&folder, 1), NetworkOptions{});
  if (!upstreams_.locations.empty())
    followers_.emplace_back(surroundings, state_, upstreams_.locations, upstreams_.network);
  state_.apply_pins();
}

void Title::run() {
  std::vector<std::function<void()>> jobs{[&] { web_.run(fills_); }, [&] { fills_.run_judge(); },
                                          [&] { fills_.run_keeper(); }, [&] { preloader_.run(); }};
  if (!upstreams_.folders.empty())
    jobs.emplace_back([&] { fill_from_folders(surroundings, fills_, upstreams_.folders); });
  if (Swarm* const swarm = surroundings.node.swarm)
    jobs.emplace_back([this, swarm] { seed_title(surroundings, state_, fills_, *swarm); });
  for (Follower& follower : followers_) jobs.emplace_back([&follower] { follower.run(); });
  run_threads(static_cast<unsigned>(jobs.size()), [&](unsigned worker) {
    try {
      jobs[worker]();
    } catch (...) {
      if (surroundings.is_stopping()) return;
      stop();
      throw;
    }
  });
}

void Title::stop() {
  surroundings.context.cancel_requested = true;
  fills_.close();
  state_.news.ring();
  hurry(SteadyClock::time_point::max());
}

void Title::hurry(SteadyClock::time_point since) {
  for (Follower& follower : followers_) follower.hurry(since);
}

bool Title::has_looked(SteadyClock::time_point since, bool skips_cut_off) const {
  return std::ranges::all_of(followers_, [&](const Follower& follower) {
    return follower.has_looked(since) || (skips_cut_off && follower.is_cut_off());
  });
}

void Title::end_searches() {
  state_.end_searches([this](SteadyClock::time_point since) { return has_looked(since); });
}

bool Title::is_cut_off() const {
  return std::ranges::all_of(followers_, &Follower::is_cut_off);
}

bool Title::can_supply(const std::string& channel, SteadyClock::time_point since) const {
  return std::ranges::any_of(followers_,
                             [&](const Follower& follower) { return follower.can_supply(channel, since); });
}

void Title::wish(const ReleaseWish& wish) {
  state_.decide([&](ReleasePolicy& policy) { policy.wish(wish); });
  preloader_.forget_fetched();
  hurry(SteadyClock::now());
}

uint64_t Title::purge(const ReleaseWish& choice) {
  std::vector<Hash> ids;
  state_.decide([&](ReleasePolicy& policy) { ids = policy.purge(choice); }, true);
  fills_.drop_background();
  ObjectCache& cache = surroundings.node.cache;
  uint64_t freed = cache.remove(ids);
  if (choice.channel.empty() && choice.version.empty()) freed += cache.remove_owned(surroundings.owner);
  // On a full disk, there may be room for the record only now.
  state_.take({});
  return freed;
}

uint64_t Title::cached_bytes(const KnownRelease& release, bool may_lag) const {
  if (release.objects.empty()) return 0;
  const ObjectCache& cache = surroundings.node.cache;
  const uint64_t generation = cache.usage().generation;
  const auto now = SteadyClock::now();
  const std::lock_guard lock(counting_);
  if (counts_.size() > kMostCounts) counts_.clear();
  const auto [known, is_new] = counts_.try_emplace(release.objects.front().id);
  Count& count = known->second;
  const bool lags = may_lag && release.objects.size() > kManyObjects && now < count.at + kLongestLag;
  if (is_new || (count.generation != generation && !lags))
    count = {generation, now, cache.cached_bytes(release.objects)};
  return count.bytes;
}

TitleStatus Title::status() const {
  const ObjectCache& cache = surroundings.node.cache;
  const ReleasePolicy policy = state_.policy();
  const TitleTrust trust = state_.trust();
  const CacheTotal total = cache.total_of(surroundings.owner);
  TitleStatus status{.name = surroundings.name(),
                     .pinned = policy.is_pinned_as_a_whole(),
                     .cached_bytes = total.bytes,
                     .cached_objects = total.objects,
                     .traffic = surroundings.meter.read()};
  for (const std::string& folder : upstreams_.folders) status.upstreams.push_back(printable(folder));
  for (const Url& url : upstreams_.urls) status.upstreams.push_back(url.shown());

  for (const std::string& name : state_.followed_channels(false)) {
    // An upstream that answers makes up for those that do not.
    ChannelStatus channel = followers_.back().status_of(name);
    for (const Follower& follower : followers_) {
      const ChannelStatus result = follower.status_of(name);
      if (result.checked_at != 0 && result.error.empty()) channel.error.clear();
      channel.checked_at = std::max(channel.checked_at, result.checked_at);
    }
    channel.name = name;
    if (const auto known = trust.channels().find(name); known != trust.channels().end()) {
      channel.version = printable(known->second.offers.front().version);
      channel.sequence = known->second.position.sequence;
    }
    status.channels.push_back(std::move(channel));
  }

  for (const KnownRelease& known : policy.releases()) {
    ReleaseStatus release{
        .version = printable(known.offer.version),
        .channel = known.channel,
        .current = policy.is_current(known),
        .pinned = policy.is_pinned(known),
        .cached_bytes = cached_bytes(known, !policy.is_current(known) && !policy.is_wanted(known))};
    for (const ObjectRef& object : known.objects) release.total_bytes += object.size;
    release.preloading = policy.is_wanted(known) && !release.is_complete() &&
                         (release.pinned || !preloader_.has_fetched(known));
    if (release.current || policy.is_wanted(known) || (release.cached_bytes > 0 && !known.purged))
      status.releases.push_back(std::move(release));
  }
  std::stable_partition(status.releases.begin(), status.releases.end(),
                        [](const ReleaseStatus& release) { return release.current; });
  return status;
}

}  // namespace shoal::caching

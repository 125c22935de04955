#include "engine/node/follow/preloader.h"

#include "engine/repository/objects.h"
#include "engine/repository/release_objects.h"

namespace shoal::caching {
namespace {

using namespace std::chrono_literals;

// Enough to keep a fast uplink busy while objects are verified.
constexpr size_t kObjectsAhead = 8;
// After a failure. Rests then double, up to the interval between checks.
constexpr std::chrono::milliseconds kShortestRest = 1s;

}  // namespace

Preloader::Preloader(Surroundings& title, TitleState& state, Fills& fills)
    : title_(title), state_(state), fills_(fills), source_(open_cached_source(title, fills)) {}

void Preloader::run() {
  // The index may have been rebuilt from the files, which do not tell whose they are.
  const ReleasePolicy policy = state_.policy();
  for (const KnownRelease& release : policy.releases())
    attempt([&] { title_.node.cache.claim(release.objects, title_.owner); });
  const std::chrono::milliseconds interval = title_.node.check_interval;
  std::chrono::milliseconds rest = kShortestRest;
  while (!title_.is_stopping()) {
    revision_ = state_.revision();
    has_failed_ = false;
    work();
    state_.apply_pins();
    if (!is_outdated()) state_.news.wait(has_failed_ ? std::min(rest, interval) : interval);
    rest = has_failed_ ? std::min(2 * rest, interval) : kShortestRest;
  }
}

void Preloader::attempt(const std::function<void()>& step) {
  try {
    if (!is_outdated()) step();
  } catch (const Error& error) {
    has_failed_ = true;
    if (!is_outdated()) title_.report(error.what());
  }
}

void Preloader::work() {
  ReleasePolicy policy = state_.policy();
  for (const ReleaseWish& wish : policy.wishes()) attempt([&] { find_wished_version(policy, wish); });

  policy = state_.policy();
  for (const KnownRelease& release : policy.releases()) {
    if (release.is_listed() || release.purged || !(policy.is_current(release) || policy.is_wanted(release)))
      continue;
    attempt([&] {
      const ReleaseObjects listed = list_release_objects(title_.context, *source_, release.offer);
      // Seeding needs the torrents, which a player without peers never asks for.
      fetch_objects(*source_, listed.metadata, {.on_unusable = [](size_t) {}});
      const std::vector<ObjectRef> objects = listed.all();
      const size_t others = std::min(objects.size(), listed.metadata.size() + listed.packs.size());
      const Extent patches{listed.metadata.size(), objects.size() - others};
      state_.learn([&](ReleasePolicy& changed) { changed.note_objects(release.offer, objects, patches); });
    });
  }

  policy = state_.policy();
  const TitleTrust trust = state_.trust();
  for (const bool pinned : {true, false}) {
    for (const KnownRelease& release : policy.releases()) {
      if (!release.is_listed() || !policy.is_wanted(release) || policy.is_pinned(release) != pinned) continue;
      // A player who names a version needs the history.
      if (const auto channel = trust.channels().find(release.channel); channel != trust.channels().end())
        attempt([&] { walk_history(*source_, channel->second, [](const Offer&) { return true; }); });
      if (pinned || !has_fetched(release)) attempt([&] { fetch(release, pinned); });
    }
  }
}

void Preloader::find_wished_version(const ReleasePolicy& policy, const ReleaseWish& wish) {
  const auto is_known = [&](const KnownRelease& release) { return policy.matches(wish, release); };
  if (wish.version.empty() || std::ranges::any_of(policy.releases(), is_known)) return;
  const TitleTrust trust = state_.trust();
  bool has_looked = false;
  bool is_found = false;
  for (const auto& channel : trust.channels()) {
    if (!is_known({channel.first, {.version = wish.version}})) continue;
    has_looked = true;
    if (const std::optional<Offer> offer = find_version(*source_, channel.second, wish.version)) {
      state_.learn([&](ReleasePolicy& changed) { changed.note_release(channel.first, *offer); });
      is_found = true;
    }
  }
  if (has_looked && !is_found) {
    fail(ErrorCode::no_release, "there is no version {} to preload; purge it, or wait until it is published",
         wish.version);
  }
}

// A release that cannot fit would only evict its own beginning.
void Preloader::check_room(const KnownRelease& release) const {
  uint64_t total = 0;
  for (const ObjectRef& object : release.objects) total += object.size;
  const uint64_t missing = total - title_.node.cache.cached_bytes(release.objects);
  const CacheUsage usage = title_.node.cache.usage();
  if (std::max(total, missing + usage.pinned) <= usage.budget) return;
  fail(ErrorCode::disk,
       "version {} takes {}, which the budget of {} has no room for, so it is not preloaded; raise the "
       "budget, or "
       "unpin something",
       release.offer.version, format_size(total), format_size(usage.budget));
}

void Preloader::fetch(const KnownRelease& release, bool is_pinned) {
  if (!is_pinned) check_room(release);
  std::vector<ObjectRef> missing = release.objects;
  // They count as used first, so that the others do not evict them.
  std::erase_if(missing,
                [&](const ObjectRef& object) { return title_.node.cache.touch(object.id, title_.owner); });

  std::deque<std::shared_ptr<AwaitedClaim>> claims;
  std::optional<Refusal> refusal;
  auto next = missing.begin();
  while (!is_outdated() && (next != missing.end() || !claims.empty())) {
    if (next != missing.end() && claims.size() < kObjectsAhead) {
      const auto claim = std::make_shared<AwaitedClaim>(false);
      if (fills_.join(next->id, next->size, claim)) claims.push_back(claim);
      ++next;
    } else if (claims.front()->wait(50ms)) {
      const std::optional<Refusal>& latest = claims.front()->refusal;
      if (!refusal) refusal = latest;
      if (latest && latest->kind == Refusal::Kind::no_room) next = missing.end();
      claims.pop_front();
    }
  }
  for (const auto& claim : claims) claim->withdraw();
  if (refusal) {
    fail(ErrorCode::unavailable, "version {} is not complete: {}", release.offer.version, refusal->reason);
  }
  // The last objects are verified, but may not have their names yet.
  for (const ObjectRef& object : missing) {
    while (!is_outdated() && fills_.is_keeping(object.id)) std::this_thread::sleep_for(5ms);
  }
  const std::lock_guard lock(mutex_);
  if (!is_outdated()) fetched_.insert(release.offer.layout.id);
}

bool Preloader::has_fetched(const KnownRelease& release) const {
  const std::lock_guard lock(mutex_);
  return fetched_.contains(release.offer.layout.id);
}

void Preloader::forget_fetched() {
  const std::lock_guard lock(mutex_);
  fetched_.clear();
  state_.news.ring();
}

}  // namespace shoal::caching

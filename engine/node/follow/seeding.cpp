#include "engine/node/follow/seeding.h"

#include "engine/node/fill/cached_source.h"
#include "engine/swarm/repository_seeder.h"
#include "store/files.h"

namespace shoal::caching {
namespace {

constexpr std::chrono::milliseconds kTick{50};
constexpr int kTicksBetweenLooks = 10;
// Even if nothing seems to have changed, since metadata that could not be read is tried again.
constexpr std::chrono::seconds kLongestRest{30};

// The swarm may call it after the node is gone, so it needs only the folder.
OpenObject objects_in(FileSystem& fs, const Path& cache) {
  return [&fs, cache](const ObjectRef& object) -> std::shared_ptr<File> {
    const Path path = cache / object_path(object.id);
    return fs.info(path).size == object.size ? open_for_reading(fs, path) : nullptr;
  };
}

// The seeder reads a release's metadata, which must not bring back one that was purged.
std::vector<Channel> channels_to_seed(const TitleState& state) {
  const TitleTrust trust = state.trust();
  const ReleasePolicy policy = state.policy();
  std::vector<Channel> channels;
  for (const auto& entry : trust.channels()) {
    std::erase_if(channels.emplace_back(entry.second).offers, [&](const Offer& offer) {
      return std::ranges::none_of(policy.releases(), [&](const KnownRelease& release) {
        return release.offer == offer && !release.purged;
      });
    });
  }
  return channels;
}

}  // namespace

void seed_title(Surroundings& title, TitleState& state, Fills& fills, Swarm& swarm) {
  const ObjectCache& cache = title.node.cache;
  RepositorySeeder seeder(title.context, swarm, objects_in(title.context.fs, cache.root()));
  const std::unique_ptr<Source> source = open_cached_source(title, fills);
  std::array<uint64_t, 2> seen{};
  SteadyClock::time_point due;
  for (int tick = 0; !title.is_stopping(); tick = (tick + 1) % kTicksBetweenLooks) {
    std::this_thread::sleep_for(kTick);
    if (tick != 0) continue;
    const std::array now{state.revision(), cache.usage().generation};
    if (now == seen && SteadyClock::now() < due) continue;
    seen = now;
    due = SteadyClock::now() + kLongestRest;
    try {
      seeder.follow(*source, channels_to_seed(state));
    } catch (const Error& error) {
      title.report(error.what());
    }
  }
}

}  // namespace shoal::caching

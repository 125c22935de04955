// Serves peers from installed games.
#pragma once

#include "engine/sources/open_source.h"
#include "engine/swarm/swarm.h"

namespace shoal {

struct SeedOptions {
  NetworkOptions network;
  std::chrono::milliseconds refresh{300'000};         // between checks of each channel
  std::optional<std::chrono::milliseconds> duration;  // nothing means until it is cancelled
  bool channel_is_fresh = false;                      // because an update has just checked it
};

// One folder's part of seed_installs(), for a host whose games come and go. One thread at a time.
class Seeder {
 public:
  static constexpr std::chrono::milliseconds kPeriod{500};

  virtual ~Seeder() = default;
  // Call it once in each period. Throws only `cancelled` and as Swarm::join().
  virtual void step() = 0;
};

// It shares until it is destroyed, and its arguments but `folder` must outlive it. Throws `usage` or
// `damaged` if the folder holds no install.
std::unique_ptr<Seeder> open_seeder(Context& context, Swarm& swarm, const Path& folder,
                                    const SeedOptions& options);

// Shares each folder's release from its files, its preloads, and those pieces of its channel's newer
// releases that it can build. It follows updates and the channel's switch. It takes no lock, so it holds up
// no update or game, and it writes only a copy of the torrent.
//
// Blocks, calls `on_ready` once it has offered what it can, and returns normally when cancelled. Throws
// `usage` or `damaged` if a folder holds no install at the start, and as Swarm::join().
void seed_installs(Context& context, Swarm& swarm, std::span<const Path> folders, const SeedOptions& options,
                   const std::function<void()>& on_ready);

}  // namespace shoal

// Gets what a stock wants, from peers and from the origin, so that a room draws one copy.
#pragma once

#include "engine/sources/source.h"
#include "engine/swarm/swarm.h"

namespace shoal {

// How long the origin waits for peers to be found.
inline constexpr std::chrono::milliseconds kDiscoveryTime{150};

struct SwarmDownload {
  std::shared_ptr<const Shelf> shelf;
  std::vector<Holding> chunks;
  Stock::Store store;

  // Fetches chunks from `origin` with these options, checks them, and passes them to its third argument.
  // Any that it leaves out without throwing are given up. If it is empty, the download ends as soon as peers
  // deliver less than `assumed_rate`.
  std::function<void(std::span<const uint32_t>, const PartOptions&, const Stock::Store&)> fetch;
  const Source* origin = nullptr;
  // Of the origin, until it is measured. Peers that are faster than a gigabit link are never second-guessed.
  double assumed_rate = 125e6;

  std::chrono::steady_clock::time_point joined_at;
  std::function<bool()> is_abandoned;  // may be empty
};

// Blocks, counts progress, and returns the bytes of chunks that peers gave. Afterwards, and after a failure
// too, the share goes on offering what it holds. Throws `cancelled`, what `store` throws, or what `fetch`
// throws once peers have stopped delivering as well.
uint64_t download_with_peers(Context& context, Swarm& swarm, Share& share, SwarmDownload download);

// Reads the `wanted` of these slices from `origin`, checks them against their ids, and delivers them.
void fetch_slices(Source& origin, std::span<const Part> slices, std::span<const Chunk> ids,
                  std::span<const uint32_t> wanted, const PartOptions& options, const Stock::Store& deliver);

}  // namespace shoal

// Takes a transfer's patches and chunks through the swarm, and serves them from the stage meanwhile.
#pragma once

#include "engine/swarm/download.h"
#include "engine/sync/target.h"
#include "store/stage.h"

namespace shoal {

// One thread at a time. All that it is given must outlive it. Calls throw as Source and Stage do. Where a
// torrent or the swarm cannot be used, they log it and leave the work to the origin.
class PeerRoute {
 public:
  // Finding peers for less would cost more than it saves.
  static constexpr uint64_t kSmallestDownload = 256 * kKiB;

  PeerRoute(Context& context, Swarm& swarm, std::vector<std::string> trackers, Source& source,
            const InstallPaths& paths, const Offer& offer, Target& target, Stage& stage);
  PeerRoute(const PeerRoute&) = delete;
  PeerRoute& operator=(const PeerRoute&) = delete;
  ~PeerRoute();

  uint64_t bytes_from_peers() const { return bytes_from_peers_; }

  // Starts to look for the peers of these hops of the target's chain.
  void join_patches(std::span<const size_t> hops);
  // Whether neighbours lack those patches, but hold most of the `lacking_bytes` that they would make.
  bool neighbours_have_only_chunks(uint64_t lacking_bytes);
  // Source::read_parts for segments of one of those hops, with `on_unusable` set.
  void read_segments(size_t hop, std::span<const Part> segments, const Source::AcceptPart& accept,
                     const PartOptions& options);

  // Both need the target complete. The first fills the stage from peers alone, for as long as that is
  // likely to be sooner than `patch_bytes` from the origin. The second fills it from peers and the origin.
  void take_from_neighbours(uint64_t patch_bytes);
  void download();

 private:
  struct Joined {
    std::shared_ptr<Share> share;  // null if it cannot be used
    std::chrono::steady_clock::time_point at;
  };

  Joined join(const std::function<std::optional<Torrent>()>& read_torrent);
  Joined& release();
  std::optional<SwarmDownload> release_download();
  void run(Joined& joined, SwarmDownload download);

  Context& context_;
  Swarm& swarm_;
  const std::vector<std::string> trackers_;
  Source& source_;
  const InstallPaths& paths_;
  Target& target_;
  Stage& stage_;
  std::map<size_t, Joined> patches_;
  std::optional<Joined> release_;
  bool can_listen_ = true;
  uint64_t bytes_from_peers_ = 0;
};

}  // namespace shoal

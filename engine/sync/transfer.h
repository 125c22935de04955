// Fills a stage, taking each chunk from the cheapest place: this disk, a patch, or a pack. The last two
// may come through peers.
#pragma once

#include "engine/sync/early_files.h"
#include "engine/sync/patcher.h"
#include "engine/sync/peer_route.h"
#include "engine/sync/target.h"

namespace shoal {

// One thread at a time; its calls use the context's threads. All that it is given must outlive it.
class Transfer {
 public:
  // Makes the plan. Reads metadata and local files, and changes nothing. With `keeps_patches`, it does not
  // ask whether packs would cost less.
  Transfer(Context& context, Source& source, const Present& present, Target& target, Stage& stage,
           std::span<const ScanFile> strays, const SyncOptions& options, bool keeps_patches = false);

  // Plans again with no rebuilds, which need room on the disk. Returns false if there were none.
  bool forgo_rebuilds();

  uint64_t patch_bytes() const { return patcher_ ? patcher_->download_size() : 0; }
  uint64_t pack_bytes() const { return pack_bytes_; }
  uint64_t scratch_bytes() const { return patcher_ ? patcher_->scratch_size() : 0; }
  // How much of the release's plain size the plan's downloads fill.
  uint64_t lacking_bytes() const { return lacking_bytes_; }

  // Ends with the stage full and the target's manifest complete. What is found to be damaged on the way is
  // downloaded instead. A failure keeps what was staged. `peers` and `early` may be null. Returns false
  // if that would take the source's total past `limit`; pack_bytes() then tells what is left.
  bool run(PeerRoute* peers, EarlyWatch* early, std::optional<uint64_t> limit = std::nullopt);

 private:
  std::vector<uint32_t> lacking();
  uint64_t pack_cost(std::span<const uint32_t> positions);
  void choose_route();
  void download_packs(EarlyWatch* early);
  void apply_patches(Patcher& patcher, PeerRoute* peers);

  Context& context_;
  Source& source_;
  Target& target_;
  Stage& stage_;
  const bool keeps_patches_;
  LocalSupply supply_;
  RebuildPolicy policy_;
  std::optional<Patcher> patcher_;
  uint64_t pack_bytes_ = 0;
  uint64_t lacking_bytes_ = 0;
};

}  // namespace shoal

// Chooses and applies the segments of a chain of patches that this install needs and can use.
#pragma once

#include <unordered_set>

#include "engine/sync/local_supply.h"
#include "engine/sync/patch_chain.h"

namespace shoal {

// One thread at a time; its calls use the context's threads. All that it is given must outlive it.
// A segment's chunks go straight to their places in the stage. Those with none, which a later patch may
// read, go to a scratch file there.
class Patcher {
 public:
  // As Source::read_parts, for the segments of one hop.
  using ReadSegments =
      std::function<void(size_t hop, std::span<const Part>, const Source::AcceptPart&, const PartOptions&)>;

  Patcher(Context& context, PatchChain& chain, Stage& stage, LocalSupply& supply);

  // Finds the segments that an earlier run applied.
  void recover();

  // Chooses segments for the chunks that the stage wants and the disk lacks. May be repeated.
  void choose();
  uint64_t download_size() const;
  uint64_t scratch_size() const;
  std::vector<size_t> chosen_hops() const;
  // The chunks that the chosen segments make, by their ids or placeholders.
  std::unordered_set<Hash> promised() const;
  // Whether every id of the target will be known once they are applied.
  bool completes_ids() const;

  // A segment that is missing or bad, or whose old bytes changed, is logged and left out. Throws `disk`, or
  // as Source does.
  void apply(const ReadSegments& read);

 private:
  enum class Status : uint8_t { unusable, usable, chosen, applied };
  static constexpr uint32_t kNowhere = UINT32_MAX;

  size_t maker_of(uint32_t chunk) const;
  std::span<const Chunk> outputs(size_t segment) const;
  uint32_t& position_of(uint32_t chunk) { return positions_[chunk - chain_.first_new_chunk()]; }
  uint32_t position_of(uint32_t chunk) const { return positions_[chunk - chain_.first_new_chunk()]; }
  Path scratch_path(size_t segment) const;
  std::optional<PlacedStream> old_bytes(size_t segment);
  void accept_output(size_t segment, ByteView output);
  void store(size_t segment, ByteView output);
  void apply_hop(const ReadSegments& read, size_t hop, std::span<const size_t> segments);

  Context& context_;
  PatchChain& chain_;
  Stage& stage_;
  LocalSupply& supply_;
  std::vector<Status> status_;
  // For each new chunk: a position of the target that the stage holds, or kNowhere; and where its bytes go.
  std::vector<uint32_t> positions_;
  std::vector<ChunkPlace> places_;
};

}  // namespace shoal

// Chooses and applies the segments of a chain of patches that this install needs and can use.
#pragma once

#include <unordered_set>

#include "engine/sync/local_supply.h"
#include "engine/sync/patch_chain.h"
#include "engine/sync/rebuild_policy.h"

namespace shoal {

// One thread at a time; its calls use the context's threads. All that it is given must outlive it.
// A segment's chunks go straight to their places in the stage. Those with none, which a later patch may
// read, go to a scratch file there.
class Patcher {
 public:
  // As Source::read_parts, for the segments of one hop.
  using ReadSegments =
      std::function<void(size_t hop, std::span<const Part>, const Source::AcceptPart&, const PartOptions&)>;

  Patcher(Context& context, PatchChain& chain, Stage& stage, LocalSupply& supply, RebuildPolicy& policy);

  // Finds the segments that an earlier run applied, and the data of rebuilds that it downloaded.
  void recover();

  // Chooses segments for the chunks that the stage wants and the disk lacks. May be repeated.
  void choose();
  // Leaves the rebuilds out from the next choice on. Returns whether any was chosen.
  bool forgo_rebuilds();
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

  struct Job {
    size_t segment;
    PlacedStream old_bytes;
  };
  using UseChunks = std::function<void(ChunkRun run, ByteView bytes)>;

  size_t maker_of(uint32_t chunk) const;
  std::span<const Chunk> chunks_of(ChunkRun run) const { return chain_.pool().subspan(run.first, run.count); }
  std::span<const Chunk> outputs(size_t segment) const {
    return chunks_of(chain_.segments()[segment].output);
  }
  uint32_t& position_of(uint32_t chunk) { return positions_[chunk - chain_.first_new_chunk()]; }
  uint32_t position_of(uint32_t chunk) const { return positions_[chunk - chain_.first_new_chunk()]; }
  Path scratch_path(size_t segment, std::string_view kind) const;
  void recover_spool(size_t segment);
  uint64_t lacking_data(size_t segment) const;
  std::vector<size_t> chosen_rebuilds() const;
  unsigned workers_for(std::span<const size_t> rebuilds) const;
  double rebuild_seconds() const;
  uint64_t patched_or_downloaded() const;
  void choose_segments(bool with_rebuilds);
  std::optional<PlacedStream> old_bytes(size_t segment);
  void read_output(size_t segment, const patch::Stream& output, const UseChunks& use) const;
  void hash_chunks(ChunkRun run, ByteView bytes, std::vector<Chunk>& made) const;
  void accept_chunks(size_t segment, std::span<const Chunk> made);
  void accept_output(size_t segment, const patch::Stream& output);
  void store(size_t segment, ChunkRun run, ByteView output);
  void leave_out(size_t segment, std::string_view reason) const;
  void download(const ReadSegments& read, size_t hop, std::span<Job> jobs);
  void rebuild(const Job& job);
  void apply_hop(const ReadSegments& read, size_t hop);

  Context& context_;
  PatchChain& chain_;
  Stage& stage_;
  LocalSupply& supply_;
  RebuildPolicy& policy_;
  bool may_rebuild_ = true;
  std::vector<Status> status_;
  // For each piece of each segment: where it lies in a rebuild's spool. It is empty until it has arrived.
  std::vector<std::vector<Extent>> spooled_;
  // The working files of interrupted rebuilds, which apply() removes first.
  std::vector<Path> leftovers_;
  uint64_t leftover_size_ = 0;
  // For each new chunk: a position of the target that the stage holds, or kNowhere; and where its bytes go.
  std::vector<uint32_t> positions_;
  std::vector<ChunkPlace> places_;
};

}  // namespace shoal

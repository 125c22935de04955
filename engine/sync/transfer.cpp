#include "engine/sync/transfer.h"

#include <utility>

#include <chrono>

namespace shoal {
namespace {

// Below this, finding out what the packs would cost could itself cost more than it saves.
constexpr uint64_t kSmallestComparedPatch = 64 * kKiB;
// A smaller one comes from the origin sooner than its chunks come from next door.
constexpr uint64_t kSmallestBypassedPatch = 4 * kMiB;

}  // namespace

Transfer::Transfer(Context& context, Source& source, const Present& present, Target& target, Stage& stage,
                   std::span<const ScanFile> strays, const SyncOptions& options, bool keeps_patches)
    : context_(context),
      source_(source),
      target_(target),
      stage_(stage),
      keeps_patches_(keeps_patches),
      supply_(context, present, target.release().manifest, stage),
      policy_(context, present.paths, options, keeps_patches) {
  const bool resumes = context.fs.info(stage.folder()).exists();
  const auto start_patcher = [&] {
    PatchChain* chain = target.chain();
    if (patcher_ || chain == nullptr) return;
    Patcher& patcher = patcher_.emplace(context, *chain, stage, supply_, policy_);
    if (resumes) patcher.recover();
    target.update_draft();
  };
  if (target.has_placeholders()) start_patcher();
  if (resumes) supply_.recover_stage();
  if (!strays.empty() && !lacking().empty()) supply_.scan(strays);
  if (!target.has_placeholders() && lacking().empty()) return;
  start_patcher();
  choose_route();
}

bool Transfer::forgo_rebuilds() {
  if (!patcher_ || !patcher_->forgo_rebuilds()) return false;
  lacking_bytes_ = 0;
  choose_route();
  return true;
}

std::vector<uint32_t> Transfer::lacking() {
  std::vector<uint32_t> positions = stage_.wanted();
  std::erase_if(positions, [&](uint32_t position) {
    return supply_.find(target_.release().manifest.chunks[position].id).has_value();
  });
  return positions;
}

uint64_t Transfer::pack_cost(std::span<const uint32_t> positions) {
  return positions.empty()
             ? 0
             : target_.remote().plan_download(target_.release().manifest.chunks, positions).bytes;
}

void Transfer::choose_route() {
  const std::vector<Chunk>& chunks = target_.release().manifest.chunks;
  if (patcher_) {
    patcher_->choose();
    if (!patcher_->completes_ids()) {
      target_.complete();
      patcher_->choose();
    }
  }
  const std::vector<uint32_t> all = lacking();
  for (const uint32_t position : all)
    lacking_bytes_ += uint64_t{chunks[position].size} * stage_.missing_copies(position);
  if (!patcher_) {
    pack_bytes_ = pack_cost(all);
    return;
  }

  const std::unordered_set<Hash> promised = patcher_->promised();
  std::vector<uint32_t> rest = all;
  std::erase_if(rest, [&](uint32_t position) { return promised.contains(chunks[position].id); });
  pack_bytes_ = pack_cost(rest);

  // A publisher keeps a patch only if it beats the packs, so one hop to an unseen release needs no comparing.
  const PatchChain& chain = *target_.chain();
  if (keeps_patches_ || patcher_->download_size() < kSmallestComparedPatch ||
      (chain.hops().size() == 1 && target_.has_placeholders()))
    return;
  if (pack_cost(all) + chain.unknown_count() * sizeof(Chunk) >= patcher_->download_size() + pack_bytes_)
    return;
  patcher_.reset();
  target_.complete();
  pack_bytes_ = pack_cost(lacking());
}

void Transfer::apply_patches(Patcher& patcher, PeerRoute* peers) {
  const uint64_t size = patcher.download_size();
  if (peers == nullptr || size < PeerRoute::kSmallestDownload) {
    return patcher.apply([&](size_t, auto&&... request) { source_.read_parts(request...); });
  }
  peers->join_patches(patcher.chosen_hops());
  // Nobody keeps a patch, so a finished install next door has only the chunks. Asking for those takes their
  // ids.
  const uint64_t id_bytes = target_.chain()->unknown_count() * sizeof(Chunk);
  if (size >= std::max(kSmallestBypassedPatch, 8 * id_bytes) &&
      peers->neighbours_have_only_chunks(lacking_bytes_)) {
    target_.complete();
    peers->take_from_neighbours(size);
    patcher.choose();
  }
  patcher.apply([&](auto&&... request) { peers->read_segments(request...); });
}

void Transfer::download_packs(EarlyWatch* early) {
  const std::vector<Chunk>& chunks = target_.release().manifest.chunks;
  PartOptions options{.counts_as_progress = true};
  if (early != nullptr) options.is_moot = [&] { return early->has_news(); };
  const auto received = [&] { return source_.bytes_received() + source_.bytes_from_node(); };
  uint64_t done = 0;
  for (std::vector<uint32_t> wanted; !(wanted = stage_.wanted()).empty();) {
    const DownloadPlan plan = target_.remote().plan_download(chunks, wanted);
    context_.progress.begin(Phase::downloading, done + plan.bytes);
    context_.progress.done = done;
    const auto start = std::chrono::steady_clock::now();
    const uint64_t before = received();
    target_.remote().download(
        plan, chunks,
        [&](std::span<const FetchedChunk> fetched) { write_to_stage(context_, stage_, fetched); }, options);
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    policy_.note_download(received() - before, taken.count());
    if (early == nullptr || !early->has_news()) return;
    done = context_.progress.done;
    early->give_way();
    supply_.scan(early->take_new());
    supply_.copy_to_stage(stage_.wanted());
    supply_.files().close_all();
  }
}

bool Transfer::run(PeerRoute* peers, EarlyWatch* early, std::optional<uint64_t> limit) {
  stage_.create([&] { context_.check_cancelled(); });
  supply_.copy_to_stage(stage_.wanted());
  if (patcher_) apply_patches(*patcher_, peers);
  supply_.files().close_all();
  target_.complete();
  if (peers != nullptr || limit) {
    const uint64_t planned = std::exchange(pack_bytes_, pack_cost(stage_.wanted()));
    if (pack_bytes_ > planned && source_.bytes_received() + pack_bytes_ > limit.value_or(UINT64_MAX))
      return false;
  }
  if (peers != nullptr && pack_bytes_ >= PeerRoute::kSmallestDownload) peers->download();
  download_packs(early);
  return true;
}

}  // namespace shoal

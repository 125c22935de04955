#include "engine/sync/patch_chain.h"

#include <numeric>
#include <utility>

#include "engine/repository/objects.h"
#include "protocol/limits.h"

namespace shoal {

std::optional<PatchChain> PatchChain::load(Context& context, Source& source, const RemoteRelease& remote,
                                           const Release& installed, const Release& target) {
  const std::vector<PatchRef> patches = find_patch_chain(remote.layout(), installed.id, target.id);
  if (patches.empty()) return std::nullopt;
  std::vector<ObjectRef> objects;
  for (const PatchRef& patch : patches) {
    if (std::ranges::count(objects, patch.header) == 0) objects.push_back(patch.header);
  }
  bool complete = true;
  const std::vector<Bytes> stored =
      fetch_objects(source, objects, {.on_unusable = [&](size_t) { complete = false; }});
  if (!complete) return std::nullopt;

  PatchChain chain;
  chain.keys_ = remote.keys();
  chain.pool_ = installed.manifest.chunks;
  chain.known_.assign(chain.pool_.size(), 1);
  chain.first_new_chunk_ = static_cast<uint32_t>(chain.pool_.size());
  chain.target_chunks_.resize(chain.pool_.size());
  std::iota(chain.target_chunks_.begin(), chain.target_chunks_.end(), 0);
  chain.entries_.entry_list = installed.manifest.entry_list;
  const auto error = catch_error(ErrorCode::damaged, [&] {
    BlockReader reader;
    for (const PatchRef& patch : patches) {
      context.check_cancelled();
      const Bytes& header =
          stored[static_cast<size_t>(std::ranges::find(objects, patch.header) - objects.begin())];
      chain.follow(decode_patch_header(reader.read(chain.keys_, header, patch.header_plain_size),
                                       chain.target_chunks_.size()),
                   patch);
    }
    context.check_cancelled();
    Release checked{.header = target.header};
    adopt_entries(checked, std::move(chain.entries_.entry_list));
    checked.manifest.chunks = chain.draft();
    checked.manifest.check_chunks();
    chain.entries_ = std::move(checked.manifest);
  });
  if (!error) return chain;
  context.log(LogLevel::step, "patch unusable reason={}", error->what());
  return std::nullopt;
}

void PatchChain::follow(const PatchHeader& header, const PatchRef& patch) {
  const std::vector<uint32_t> old_chunks = std::exchange(target_chunks_, {});
  std::vector<uint64_t> offsets{0};
  for (const uint32_t chunk : old_chunks) offsets.push_back(offsets.back() + pool_[chunk].size);

  const auto first_new = static_cast<uint32_t>(pool_.size());
  for (const uint32_t size : header.new_chunk_sizes) {
    Hash placeholder = patch.header.id;
    store_le<uint64_t>(placeholder.bytes.data(), placeholder.prefix() + pool_.size() * 0x9e3779b97f4a7c15);
    pool_.push_back({placeholder, size});
  }
  known_.resize(pool_.size());

  for (const PatchSegment& segment : header.segments) {
    Segment& added =
        segments_.emplace_back(Segment{.hop = hops_.size(),
                                       .data = segment.data,
                                       .output = {first_new + segment.output.first, segment.output.count},
                                       .output_id = segment.output_id,
                                       .codec_data = segment.codec_data,
                                       .rebuild = segment.rebuild});
    for (const ChunkRun& run : segment.sources) {
      source_count_ += run.count;
      if (source_count_ + pool_.size() > 2 * limits::kChunks)
        fail(ErrorCode::damaged, "the patches name too many chunks");
      for (uint32_t i = run.first; i < run.end(); ++i) added.sources.push_back({offsets[i], old_chunks[i]});
    }
  }
  if (header.segments.empty() && pool_.size() > first_new) {
    segments_.push_back(
        {.hop = hops_.size(), .output = {first_new, static_cast<uint32_t>(header.new_chunk_sizes.size())}});
  }
  hops_.push_back({header.codec_data, offsets.back(), patch.torrent});

  const auto old_count = static_cast<uint32_t>(old_chunks.size());
  for (const ChunkRun& run : header.runs) {
    for (uint32_t i = run.first; i < run.end(); ++i)
      target_chunks_.push_back(i < old_count ? old_chunks[i] : first_new + i - old_count);
  }
  Bytes entry_list(header.entry_list_size);
  Decompressor().decompress(header.entry_list_delta, entry_list, entries_.entry_list);
  entries_.entry_list = std::move(entry_list);
}

size_t PatchChain::unknown_count() const {
  return static_cast<size_t>(
      std::ranges::count_if(target_chunks_, [&](uint32_t chunk) { return !is_known(chunk); }));
}

std::vector<Chunk> PatchChain::draft() const {
  std::vector<Chunk> chunks;
  chunks.reserve(target_chunks_.size());
  for (const uint32_t chunk : target_chunks_) chunks.push_back(pool_[chunk]);
  return chunks;
}

void PatchChain::learn(uint32_t chunk, const Hash& id) {
  pool_[chunk].id = id;
  known_[chunk] = 1;
}

bool PatchChain::learn_all(std::span<const Chunk> signed_chunks) {
  if (signed_chunks.size() != target_chunks_.size()) return false;
  for (size_t i = 0; i < signed_chunks.size(); ++i) {
    if (!is_known(target_chunks_[i])) learn(target_chunks_[i], signed_chunks[i].id);
    if (pool_[target_chunks_[i]] != signed_chunks[i]) return false;
  }
  return true;
}

}  // namespace shoal

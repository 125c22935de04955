#include "engine/sync/local_supply.h"

#include <unordered_set>

namespace shoal {

LocalSupply::LocalSupply(Context& context, const Present& present, const Manifest& target, Stage& stage)
    : context_(context), present_(present), target_(target), stage_(stage), files_(context.fs) {}

std::optional<ChunkPlace> LocalSupply::usable_file(uint32_t indexed) {
  const auto [known, is_new] = indexed_files_.try_emplace(indexed);
  if (!is_new) return known->second;
  const std::vector<Entry>& entries = present_.manifest.entries;
  if (indexed < entries.size()) {
    if (present_.findings[indexed].as_written)
      known->second = {files_.add(present_.paths.game(entries[indexed].path))};
    if (const auto lent =
            present_.findings[indexed].borrowed ? present_.base.find(entries[indexed].path) : std::nullopt)
      known->second = {files_.add(lent->bytes.path), lent->bytes.extent().offset};
  } else if (indexed - entries.size() < present_.inventory.retained.size()) {
    const Path path = present_.paths.retained / present_.inventory.retained[indexed - entries.size()].name;
    if (context_.fs.info(path).type == FileType::file) known->second = {files_.add(path)};
  }
  return known->second;
}

std::optional<ChunkPlace> LocalSupply::find(const Hash& id) {
  if (const auto other = others_.find(id); other != others_.end()) return other->second;
  if (present_.manifest.entries.empty()) return std::nullopt;
  if (!index_) index_ = open_index(context_.fs, present_.paths, present_.manifest, present_.inventory);
  for (const ChunkPlace& place : index_->find(id)) {
    if (const auto start = usable_file(place.file))
      return ChunkPlace{start->file, start->offset + place.offset};
  }
  return std::nullopt;
}

ChunkPlace LocalSupply::staged_place(uint32_t position) {
  const uint32_t entry = target_.entry_of(position);
  const auto [file, is_new] = staged_files_.try_emplace(entry);
  if (is_new) file->second = files_.add(stage_.file_of(entry));
  return {file->second, stage_.offset_of(position)};
}

void LocalSupply::scan(std::span<const ScanFile> strays) {
  if (strays.empty()) return;
  std::vector<uint32_t> numbers;
  uint64_t total = 0;
  for (const ScanFile& stray : strays) {
    numbers.push_back(files_.add(stray.path));
    total += stray.extent().size;
  }
  ScanHandlers handlers;
  handlers.in_order = [&](std::span<const ScannedChunk> batch, unsigned) {
    for (const ScannedChunk& found : batch)
      others_.try_emplace(found.chunk.id,
                          ChunkPlace{numbers[found.file], strays[found.file].extent().offset + found.offset});
  };
  handlers.on_failure = [&](size_t, const std::string& cause) {
    context_.log(LogLevel::step, "not reused: {}", cause);
  };
  context_.progress.begin(Phase::checking, total);
  scan_files(context_, strays, handlers);
}

void LocalSupply::recover_stage() {
  std::vector<PlacedChunk> chunks;
  std::vector<uint32_t> positions;
  uint64_t total = 0;
  for (uint32_t position = 0; position < target_.chunks.size(); ++position) {
    if (!stage_.is_missing(position)) continue;
    chunks.push_back({target_.chunks[position], staged_place(position)});
    positions.push_back(position);
    total += target_.chunks[position].size;
  }
  context_.progress.begin(Phase::checking, total);
  read_checked(context_, files_, chunks, [&](std::span<const ReadChunk> right) {
    for (const ReadChunk& read : right) stage_.mark_present(positions[read.index]);
  });

  // A chunk may have reached only some of its places.
  std::unordered_set<Hash> wanted;
  for (const uint32_t position : stage_.wanted()) wanted.insert(target_.chunks[position].id);
  for (uint32_t position = 0; position < target_.chunks.size(); ++position) {
    const Hash& id = target_.chunks[position].id;
    if (stage_.holds(position) && !stage_.is_missing(position) && wanted.erase(id) > 0)
      others_[id] = staged_place(position);
  }
}

void LocalSupply::copy_to_stage(std::span<const uint32_t> positions) {
  std::vector<PlacedChunk> chunks;
  std::vector<uint32_t> found;
  uint64_t total = 0;
  for (const uint32_t position : positions) {
    const auto place = find(target_.chunks[position].id);
    if (!place) continue;
    chunks.push_back({target_.chunks[position], *place});
    found.push_back(position);
    total += target_.chunks[position].size;
  }
  if (chunks.empty()) return;
  context_.progress.begin(Phase::copying, total);
  read_checked(context_, files_, chunks, [&](std::span<const ReadChunk> right) {
    std::vector<StagePiece> pieces;
    for (const ReadChunk& read : right)
      pieces.push_back({found[read.index], read.bytes, read.file, chunks[read.index].place.offset});
    stage_.write(pieces, [&] { context_.check_cancelled(); });
  });
}

void write_to_stage(const Context& context, Stage& stage, std::span<const FetchedChunk> fetched) {
  std::vector<StagePiece> pieces;
  for (const auto& [position, bytes] : fetched) pieces.push_back({position, bytes});
  stage.write(pieces, [&] { context.check_cancelled(); });
}

}  // namespace shoal

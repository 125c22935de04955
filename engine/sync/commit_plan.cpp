#include "engine/sync/commit_plan.h"

#include "store/commit.h"

namespace shoal {
namespace {

constexpr uint64_t kRecordsPerChunk = 128;  // in the manifest, the index and the inventory

uint64_t in_whole_blocks(uint64_t size) {
  return (size + kDiskBlock - 1) / kDiskBlock * kDiskBlock;
}

std::vector<RetainedChunk> chunks_in_file(std::span<const Chunk> chunks, const ChunkPrefixes& wanted) {
  std::vector<RetainedChunk> found;
  uint64_t offset = 0;
  for (const Chunk& chunk : chunks) {
    if (wanted.contains(chunk.id.prefix())) found.push_back({chunk.id.prefix(), {offset, chunk.size}});
    offset += chunk.size;
  }
  return found;
}

}  // namespace

CommitPlan::CommitPlan(FileSystem& fs, const Present& present, const Release& target, const Survey& survey,
                       Stage& stage, ChunkPrefixes for_rollback)
    : fs_(fs),
      present_(present),
      target_(target),
      survey_(survey),
      stage_(stage),
      for_rollback_(std::move(for_rollback)),
      successors_(present.findings.size(), Survey::kNone) {
  for (uint32_t i = 0; i < survey.predecessors.size(); ++i) {
    if (survey.predecessors[i] != Survey::kNone && stage.treatment(i) != Treatment::write)
      successors_[survey.predecessors[i]] = i;
  }
}

// The old files stay until the commit and are then cut down to what is retained, which frees about what a
// rollback would stage. So the peak is the stage plus the retained chunks.
uint64_t CommitPlan::disk_needed(bool returns_to_previous) const {
  const Manifest& manifest = target_.manifest;
  const bool resumes = fs_.info(stage_.folder()).exists();
  uint64_t needed = 0;
  size_t steps = static_cast<size_t>(std::ranges::count(successors_, Survey::kNone));
  for (uint32_t i = 0; i < manifest.entries.size(); ++i) {
    if (stage_.treatment(i) == Treatment::keep) continue;
    ++steps;
    const uint64_t size =
        manifest.entries[i].is_directory() ? kDiskBlock : in_whole_blocks(stage_.size_of(i));
    needed += size - (resumes ? std::min(size, fs_.info(stage_.file_of(i)).allocated) : 0);
    if (stage_.treatment(i) != Treatment::in_place) continue;
    const uint64_t old_size = present_.manifest.entries[survey_.predecessors[i]].size;
    // The file's growth, and the extents that a rollback would stage, or that this one overwrites.
    needed +=
        size + std::max(manifest.entries[i].size, old_size) - std::min(manifest.entries[i].size, old_size);
  }
  if (steps == 0) return 0;
  needed += commit_reserve(steps);
  if (returns_to_previous) return needed;
  ChunkPrefixes retained = for_rollback_;
  for (size_t i = 0; i < present_.findings.size() && !retained.empty(); ++i) {
    if (present_.findings[i].absent) continue;
    for (const Chunk& chunk : present_.manifest.chunks_of(present_.manifest.entries[i]))
      needed += retained.erase(chunk.id.prefix()) * chunk.size;
  }
  return needed + manifest.entry_list.size() +
         (manifest.chunks.size() + present_.manifest.chunks.size()) * kRecordsPerChunk;
}

bool CommitPlan::loses_rollback_chunks() const {
  if (std::ranges::all_of(present_.findings, &Finding::exact)) return false;
  ChunkPrefixes lost;
  for (size_t i = 0; i < present_.findings.size(); ++i) {
    if (present_.findings[i].as_written || present_.findings[i].exact) continue;
    for (const Chunk& chunk : present_.manifest.chunks_of(present_.manifest.entries[i])) {
      if (for_rollback_.contains(chunk.id.prefix())) lost.insert(chunk.id.prefix());
    }
  }
  for (size_t i = 0; i < present_.findings.size(); ++i) {
    if (!present_.findings[i].as_written) continue;
    for (const Chunk& chunk : present_.manifest.chunks_of(present_.manifest.entries[i]))
      lost.erase(chunk.id.prefix());
  }
  return !lost.empty();
}

void CommitPlan::plan_clearing(Commit& commit, Spill& saved) const {
  Journal& journal = commit.journal;
  // These come first, so that a changed file which happens to be right is not displaced.
  journal.vacate = survey_.copies;
  for (size_t i = 0; i < successors_.size(); ++i) {
    const Entry& entry = present_.manifest.entries[i];
    const Finding& finding = present_.findings[i];
    if (!is_replaced(i) || entry.user || !finding.info.exists()) continue;
    if (entry.is_directory()) {
      if (finding.as_written) journal.prune.push_back(entry.path);
      continue;
    }
    Journal::Vacate step{entry.path, entry.size, finding.as_written ? finding.info.modified_ns : kNoStamp,
                         entry.link_target};
    std::vector<RetainedChunk> chunks = chunks_in_file(present_.manifest.chunks_of(entry), for_rollback_);
    if (finding.as_written && !chunks.empty()) {
      step.retained_name = fmt::format("{}-{}", journal.name, i);
      commit.inventory.retained.push_back({step.retained_name, std::move(chunks)});
    } else if (finding.info.type == FileType::file && !chunks.empty()) {
      // The file goes to the player. Most of it is probably still right, and a rollback hashes what it uses.
      std::erase_if(chunks,
                    [&](const RetainedChunk& chunk) { return chunk.extent.end() > finding.info.size; });
      std::unique_ptr<File> file;
      catch_error(ErrorCode::disk, [&] { file = open_for_reading(fs_, present_.paths.game(entry.path)); });
      if (file) saved.add(*file, chunks);
    }
    journal.vacate.push_back(std::move(step));
  }
  std::ranges::reverse(journal.prune);
  journal.respell = survey_.respell;
}

void CommitPlan::plan_overwrite(Commit& commit, uint32_t index, Spill& saved) const {
  const Entry& entry = target_.manifest.entries[index];
  const uint32_t before = survey_.predecessors[index];
  const Path path = present_.paths.game(entry.path);
  const FileInfo info = fs_.info(path);
  const FileInfo& surveyed = present_.findings[before].info;
  if (info.size != surveyed.size || info.modified_ns != surveyed.modified_ns || !becomes_private(fs_, path)) {
    fail(ErrorCode::busy, "another program is using {}; close it and run the same command again",
         to_utf8(path));
  }

  Journal::Overwrite& step = commit.journal.overwrite.emplace_back(
      Journal::Overwrite{entry.path, entry.size, commit.inventory.stamps[index]});
  uint64_t offset = 0;
  for (uint32_t chunk = entry.first_chunk; chunk < entry.end_chunk();
       offset += target_.manifest.chunks[chunk++].size) {
    if (!stage_.holds(chunk)) continue;
    if (step.extents.empty() || step.extents.back().end() != offset) step.extents.push_back({offset, 0});
    step.extents.back().size += target_.manifest.chunks[chunk].size;
  }

  const auto file = fs_.open(path, OpenMode::write, Permissions::plain);
  saved.add(*file,
            chunks_in_file(present_.manifest.chunks_of(present_.manifest.entries[before]), for_rollback_));
  if (entry.size > info.size) {
    file->reserve(entry.size);
    commit.unsynced.push_back(path);
  }
}

CommitPlan::Commit CommitPlan::prepare(bool discard_changes) {
  const Inventory& before = present_.inventory;
  Commit commit{.journal = {.name = random_hex(6), .release = target_.id, .discard_changes = discard_changes},
                .inventory = {target_.id, survey_.held.stamps, before.retained,
                              before.needs_trim || before.release != target_.id, before.user_paths,
                              survey_.held.borrowed, survey_.held.incomplete}};
  commit.unsynced = stage_.finish(commit.inventory.stamps);

  Spill saved(fs_, present_.paths.retained);
  plan_clearing(commit, saved);

  const std::vector<Entry>& entries = target_.manifest.entries;
  for (uint32_t i = 0; i < entries.size(); ++i) {
    // A change of groups changes what a rollback needs.
    if (before.lacks(i) != commit.inventory.lacks(i)) commit.inventory.needs_trim = true;
    if (entries[i].user && !commit.inventory.is_absent(i))
      commit.inventory.user_paths.insert(entries[i].path);
    if (stage_.treatment(i) == Treatment::in_place) plan_overwrite(commit, i, saved);
    if (stage_.treatment(i) != Treatment::write) continue;
    if (entries[i].user) commit.journal.user_paths.insert(entries[i].path);
    // A new folder moves in whole, with one rename.
    const auto parent = find_entry(entries, parent_of(entries[i].path));
    if (!parent || stage_.treatment(*parent) != Treatment::write)
      commit.journal.place.push_back(entries[i].path);
  }
  if (!saved.contents().chunks.empty()) {
    commit.inventory.retained.push_back(saved.contents());
    commit.unsynced.insert(commit.unsynced.end(),
                           {present_.paths.retained, present_.paths.retained / saved.contents().name});
  }
  commit.inventory.needs_trim = commit.inventory.needs_trim && !commit.inventory.retained.empty();
  return commit;
}

}  // namespace shoal

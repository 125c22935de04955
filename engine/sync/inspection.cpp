#include "engine/sync/inspection.h"

#include "engine/local/places.h"
#include "engine/runtime/parallel.h"
#include "store/game_folder.h"

namespace shoal {
namespace {

// Asks the disk about every owned entry. This is most of an update with nothing to do, so it uses all cores.
std::vector<Finding> look_up(Context& context, const InstallPaths& paths, std::span<const Entry> entries,
                             std::span<const Stamp> stamps) {
  constexpr size_t kEntriesPerTask = 256;
  GameFolder game(context.fs, paths);
  std::vector<Finding> findings(entries.size());
  std::vector<uint32_t> reachable;
  for (uint32_t i = 0; i < entries.size(); ++i) {
    findings[i].absent = i < stamps.size() && stamps[i] == kAbsent;
    if (findings[i].absent) continue;
    if (entries[i].is_directory()) {
      findings[i].info = game.info(entries[i].path);
      if (findings[i].info.type == FileType::directory) game.note_folder(entries[i].path);
    } else if (!entries[i].user && game.is_folder(parent_of(entries[i].path))) {
      reachable.push_back(i);
    }
  }
  parallel_for(context, (reachable.size() + kEntriesPerTask - 1) / kEntriesPerTask,
               [&](size_t task, unsigned) {
                 for (size_t i = task * kEntriesPerTask;
                      i < std::min(reachable.size(), (task + 1) * kEntriesPerTask); ++i) {
                   findings[reachable[i]].info = context.fs.info(paths.game(entries[reachable[i]].path));
                 }
               });
  return findings;
}

}  // namespace

bool LinkedFolders::covers(size_t entry, const FileInfo& info) {
  const std::string& path = entries_[entry].path;
  if (!linked_.contains(parent_of(path))) {
    if (!entries_[entry].is_directory() || info.type != FileType::link) return false;
    const std::string prefix = path + "/";
    auto below = std::ranges::lower_bound(entries_, prefix, {}, &Entry::path);
    for (; below != entries_.end() && below->path.starts_with(prefix); ++below) {
      if (!below->is_directory() && !below->user) return false;
    }
  }
  linked_.insert(path);
  return true;
}

std::vector<Finding> inspect(Context& context, const InstallPaths& paths, const Manifest& manifest,
                             std::span<const Stamp> stamps, const DiskTraits& disk) {
  LinkedFolders linked(manifest);
  std::vector<Finding> findings = look_up(context, paths, manifest.entries, stamps);
  for (size_t i = 0; i < findings.size(); ++i) {
    const Entry& entry = manifest.entries[i];
    Finding& finding = findings[i];
    finding.exact = entry.user || finding.absent;
    if (finding.exact) continue;
    const FileInfo& info = finding.info;
    if (entry.is_directory()) {
      finding.as_written = info.type == FileType::directory;

    } else if (entry.type == EntryType::link) {
      finding.as_written =
          info.type == FileType::link && context.fs.read_link(paths.game(entry.path)) == entry.link_target;
    } else if (info.type == FileType::file && info.size == entry.size) {
      finding.as_written = i < stamps.size() && stamps[i] == info.modified_ns;
      finding.doubtful = !finding.as_written;
    }
    finding.exact = finding.as_written ? has_right_mode(entry, info, disk) : linked.covers(i, info);
  }
  return findings;
}

void settle_doubts(Context& context, const InstallPaths& paths, const Manifest& manifest,
                   const DiskTraits& disk, std::span<Finding> findings) {
  std::vector<EntryPlace> doubtful;
  for (uint32_t i = 0; i < findings.size(); ++i) {
    if (findings[i].doubtful) doubtful.push_back({i, paths.game(manifest.entries[i].path)});
  }
  const std::vector<bool> right = hash_entries(context, manifest, doubtful);
  for (size_t i = 0; i < doubtful.size(); ++i) {
    Finding& finding = findings[doubtful[i].entry];
    finding = {finding.info, right[i],
               right[i] && has_right_mode(manifest.entries[doubtful[i].entry], finding.info, disk)};
  }
}

void inspect_borrowed(const Base& base, const Manifest& manifest, const Inventory& inventory,
                      std::span<Finding> findings) {
  for (const auto& [entry, fingerprint] : inventory.borrowed) {
    if (!inventory.is_absent(entry)) continue;
    const auto lent = base.find(manifest.entries[entry].path);
    findings[entry].exact = findings[entry].borrowed = lent && lent->fingerprint == fingerprint;
  }
}

void settle_borrowed(Context& context, const Base& base, const Manifest& manifest,
                     std::span<Finding> findings) {
  std::vector<EntryPlace> doubtful;
  for (uint32_t i = 0; i < findings.size(); ++i) {
    const auto lent =
        findings[i].absent && !findings[i].exact ? base.find(manifest.entries[i].path) : std::nullopt;
    if (!lent) continue;
    findings[i].info = lent->bytes.info;
    if (lent->bytes.extent().size == manifest.entries[i].size)
      doubtful.push_back({i, lent->bytes.path, lent->bytes.extent().offset});
  }
  const std::vector<bool> right = hash_entries(context, manifest, doubtful);
  for (size_t i = 0; i < doubtful.size(); ++i) findings[doubtful[i].entry].exact = right[i];
}

std::vector<bool> hash_entries(Context& context, const Manifest& manifest,
                               std::span<const EntryPlace> places) {
  if (places.empty()) return {};
  FileTable files(context.fs);
  std::vector<PlacedChunk> chunks;
  uint64_t total = 0;
  for (const auto& [index, file, offset] : places) {
    const Entry& entry = manifest.entries[index];
    ChunkPlace place{files.add(file), offset};
    for (const Chunk& chunk : manifest.chunks_of(entry)) {
      chunks.push_back({chunk, place});
      place.offset += chunk.size;
    }
    total += entry.size;
  }
  std::vector<std::atomic<uint32_t>> right_chunks(places.size());
  context.progress.begin(Phase::checking, total);
  read_checked(context, files, chunks, [&](std::span<const ReadChunk> right) {
    for (const ReadChunk& read : right) ++right_chunks[chunks[read.index].place.file];
  });
  std::vector<bool> right(places.size());
  for (size_t i = 0; i < places.size(); ++i)
    right[i] = right_chunks[i] == manifest.entries[places[i].entry].chunk_count;
  return right;
}

}  // namespace shoal

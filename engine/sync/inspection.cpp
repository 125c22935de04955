#include "engine/sync/inspection.h"

#include "engine/local/places.h"
#include "engine/runtime/parallel.h"
#include "store/game_folder.h"

namespace shoal {
namespace {

// Asks the disk about every owned entry. This is most of an update with nothing to do, so it uses all cores.
std::vector<Finding> look_up(Context& context, const InstallPaths& paths, std::span<const Entry> entries) {
  constexpr size_t kEntriesPerTask = 256;
  GameFolder game(context.fs, paths);
  std::vector<Finding> findings(entries.size());
  std::vector<uint32_t> reachable;
  for (uint32_t i = 0; i < entries.size(); ++i) {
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
  std::vector<Finding> findings = look_up(context, paths, manifest.entries);
  for (size_t i = 0; i < findings.size(); ++i) {
    const Entry& entry = manifest.entries[i];
    Finding& finding = findings[i];
    finding.exact = entry.user;
    if (entry.user) continue;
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
  std::vector<uint32_t> doubtful;
  for (uint32_t i = 0; i < findings.size(); ++i) {
    if (findings[i].doubtful) doubtful.push_back(i);
  }
  const std::vector<bool> right = hash_entries(context, paths, manifest, doubtful);
  for (size_t i = 0; i < doubtful.size(); ++i) {
    Finding& finding = findings[doubtful[i]];
    finding = {finding.info, right[i],
               right[i] && has_right_mode(manifest.entries[doubtful[i]], finding.info, disk)};
  }
}

std::vector<bool> hash_entries(Context& context, const InstallPaths& paths, const Manifest& manifest,
                               std::span<const uint32_t> entries) {
  if (entries.empty()) return {};
  FileTable files(context.fs);
  std::vector<PlacedChunk> chunks;
  uint64_t total = 0;
  for (const uint32_t index : entries) {
    const Entry& entry = manifest.entries[index];
    ChunkPlace place{files.add(paths.game(entry.path)), 0};
    for (const Chunk& chunk : manifest.chunks_of(entry)) {
      chunks.push_back({chunk, place});
      place.offset += chunk.size;
    }
    total += entry.size;
  }
  std::vector<std::atomic<uint32_t>> right_chunks(entries.size());
  context.progress.begin(Phase::checking, total);
  read_checked(context, files, chunks, [&](std::span<const ReadChunk> right) {
    for (const ReadChunk& read : right) ++right_chunks[chunks[read.index].place.file];
  });
  std::vector<bool> right(entries.size());
  for (size_t i = 0; i < entries.size(); ++i)
    right[i] = right_chunks[i] == manifest.entries[entries[i]].chunk_count;
  return right;
}

}  // namespace shoal

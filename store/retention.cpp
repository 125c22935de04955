#include "store/retention.h"

#include <algorithm>
#include <map>

namespace shoal {
namespace {

// Smaller files are joined, since each would waste part of a disk block.
constexpr uint64_t kSmallestSeparateFile = 512 * kKiB;

// Fills the gaps between wanted chunks with ones from past `keep_size`, which costs only as much copying
// as there are gaps. Those that fit no gap go to the spill. Returns the chunks that stay in the file.
std::vector<RetainedChunk> close_gaps(File& file, std::span<const RetainedChunk> wanted, uint64_t keep_size,
                                      Spill& spill) {
  std::multimap<uint64_t, RetainedChunk> tail_by_size;
  for (; !wanted.empty() && wanted.back().extent.offset >= keep_size;
       wanted = wanted.first(wanted.size() - 1)) {
    tail_by_size.emplace(wanted.back().extent.size, wanted.back());
  }
  std::vector<RetainedChunk> packed;
  const auto fill_up_to = [&](uint64_t gap_end) {
    for (;;) {
      const uint64_t at = packed.empty() ? 0 : packed.back().extent.end();
      const auto too_large = tail_by_size.upper_bound(gap_end - std::min(at, gap_end));
      if (too_large == tail_by_size.begin()) return;
      const RetainedChunk chunk = tail_by_size.extract(std::prev(too_large)).mapped();
      if (copy_extent(file, chunk.extent, file, at))
        packed.push_back({chunk.prefix, {at, chunk.extent.size}});
    }
  };
  for (const RetainedChunk& chunk : wanted) {
    fill_up_to(chunk.extent.offset);
    packed.push_back(chunk);
  }
  fill_up_to(keep_size);
  for (const auto& [size, chunk] : tail_by_size) spill.add(file, {&chunk, 1});
  return packed;
}

// What close_gaps() may leave unused: gaps that no chunk fits.
uint64_t worst_waste(std::span<const RetainedChunk> wanted, uint64_t keep_size) {
  constexpr uint64_t kSmallChunk = 20 * kKiB;
  uint64_t waste = 0;
  uint64_t at = 0;
  for (const RetainedChunk& chunk : wanted) {
    if (at >= keep_size) break;
    waste += std::min(chunk.extent.offset - at, kSmallChunk);
    at = chunk.extent.end();
  }
  return waste;
}

}  // namespace

void Spill::add(File& from, std::span<const RetainedChunk> chunks) {
  while (!chunks.empty()) {
    size_t count = 1;
    while (count < chunks.size() && chunks[count].extent.offset == chunks[count - 1].extent.end()) ++count;
    const Extent run{chunks.front().extent.offset,
                     chunks[count - 1].extent.end() - chunks.front().extent.offset};
    if (!file_) {
      fs_.make_directory(path_.parent_path());
      file_ = fs_.open(path_, OpenMode::create_new, Permissions::plain);
    }
    if (!copy_extent(from, run, *file_, size_)) return;
    for (const RetainedChunk& chunk : chunks.first(count)) {
      contents_.chunks.push_back({chunk.prefix, {size_, chunk.extent.size}});
      size_ += chunk.extent.size;
    }
    chunks = chunks.subspan(count);
  }
}

std::vector<RetainedFile> pack_retained(FileSystem& fs, const InstallPaths& paths,
                                        const std::vector<RetainedFile>& files, ChunkPrefixes wanted) {
  std::vector<RetainedFile> packed;
  Spill spill(fs, paths.retained);
  for (const RetainedFile& retained : files) {
    const Path path = paths.retained / retained.name;
    const FileInfo info = fs.info(path);
    std::vector<RetainedChunk> chunks;
    uint64_t size = 0;
    for (const RetainedChunk& chunk : retained.chunks) {
      if (info.type != FileType::file || chunk.extent.end() > info.size || wanted.erase(chunk.prefix) == 0)
        continue;
      chunks.push_back(chunk);
      size += chunk.extent.size;
    }
    if (chunks.empty()) continue;
    // A game that still has the old file open must go on seeing the old bytes.
    if (size >= kSmallestSeparateFile && worst_waste(chunks, size) <= size / 50 && fs.is_private(path)) {
      chunks = close_gaps(*fs.open(path, OpenMode::write, Permissions::plain), chunks, size, spill);
      if (!chunks.empty()) packed.push_back({retained.name, std::move(chunks)});
    } else {
      spill.add(*open_for_reading(fs, path), chunks);
    }
  }
  if (!spill.contents().chunks.empty()) packed.push_back(spill.contents());

  std::vector<Path> written{paths.retained};
  for (const RetainedFile& retained : packed) written.push_back(paths.retained / retained.name);
  fs.sync(written);
  return packed;
}

void release_unused_space(FileSystem& fs, const InstallPaths& paths, const std::vector<RetainedFile>& files) {
  if (fs.info(paths.retained).type != FileType::directory) return;
  std::map<std::string_view, uint64_t> sizes;
  for (const RetainedFile& file : files) sizes[file.name] = file.chunks.back().extent.end();
  for (const std::string& name : fs.list(paths.retained)) {
    const Path path = paths.retained / to_path(name);
    const auto used = sizes.find(name);
    if (used == sizes.end()) {
      remove_tree(fs, path);
    } else if (fs.info(path).size > used->second && fs.is_private(path)) {
      fs.open(path, OpenMode::write, Permissions::plain)->resize(used->second);
    }
  }
}

}  // namespace shoal

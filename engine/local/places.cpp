#include "engine/local/places.h"

#include "engine/runtime/parallel.h"
#include "store/files.h"

namespace shoal {
namespace {

constexpr size_t kOpenFiles = 16;
constexpr size_t kBatchSize = kMiB;
constexpr size_t kBatchFiles = 32;  // each stays open until its batch is done

bool follows(const PlacedChunk& first, const PlacedChunk& second) {
  return second.place.file == first.place.file &&
         second.place.offset == first.place.offset + first.chunk.size;
}

size_t read_some(File& file, uint64_t offset, MutableBytes to) {
  size_t count = 0;
  catch_error(ErrorCode::disk, [&] { count = file.read(offset, to); });
  return count;
}

std::vector<size_t> batch_starts(std::span<const PlacedChunk> chunks) {
  std::vector<size_t> starts;
  size_t size = 0;
  size_t runs = 0;
  for (size_t i = 0; i < chunks.size(); ++i) {
    size += chunks[i].chunk.size;
    if (i > 0 && !follows(chunks[i - 1], chunks[i])) ++runs;
    if (i > 0 && size <= kBatchSize && runs < kBatchFiles) continue;
    starts.push_back(i);
    size = chunks[i].chunk.size;
    runs = 0;
  }
  starts.push_back(chunks.size());
  return starts;
}

}  // namespace

uint32_t FileTable::add(const Path& path) {
  paths_.push_back(path.native());
  return static_cast<uint32_t>(paths_.size() - 1);
}

std::shared_ptr<File> FileTable::open(uint32_t file) {
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [number, opened] : recent_) {
      if (number == file) return opened;
    }
  }
  std::shared_ptr<File> opened;
  if (catch_error(ErrorCode::disk, [&] { opened = open_for_reading(fs_, paths_[file]); })) return nullptr;
  const std::lock_guard lock(mutex_);
  if (recent_.size() == kOpenFiles) recent_.erase(recent_.begin());
  recent_.emplace_back(file, opened);
  return opened;
}

bool FileTable::read(ChunkPlace place, MutableBytes to) {
  const auto file = open(place.file);
  return file && read_some(*file, place.offset, to) == to.size();
}

void FileTable::close_all() {
  const std::lock_guard lock(mutex_);
  recent_.clear();
}

void PlacedStream::add(Extent extent, ChunkPlace place) {
  if (!mappings_.empty()) {
    Mapping& last = mappings_.back();
    if (last.extent.end() == extent.offset && last.place.file == place.file &&
        last.place.offset + last.extent.size == place.offset) {
      last.extent.size += extent.size;
      return;
    }
  }
  mappings_.push_back({extent, place});
}

std::span<const PlacedStream::Mapping> PlacedStream::from(uint64_t offset) const {
  return {std::ranges::partition_point(mappings_,
                                       [&](const Mapping& known) { return known.extent.end() <= offset; }),
          mappings_.end()};
}

PlacedStream PlacedStream::within(std::span<const Extent> extents) const {
  PlacedStream part(files_);
  for (const Extent& bounds : extents) {
    for (const auto& [extent, place] : from(bounds.offset)) {
      if (extent.offset >= bounds.end()) break;
      const uint64_t begin = std::max(extent.offset, bounds.offset);
      part.add({begin, std::min(extent.end(), bounds.end()) - begin},
               {place.file, place.offset + begin - extent.offset});
    }
  }
  return part;
}

void PlacedStream::read(uint64_t offset, MutableBytes to) const {
  for (const auto& [extent, place] : from(offset)) {
    if (to.empty() || extent.offset >= offset + to.size()) break;
    const size_t gap = std::max(offset, extent.offset) - offset;
    std::ranges::fill(to.first(gap), 0);
    offset += gap;
    const size_t count = std::min<uint64_t>(to.size() - gap, extent.end() - offset);
    if (!files_.read({place.file, place.offset + offset - extent.offset}, to.subspan(gap, count)))
      fail(ErrorCode::damaged, "bytes that the patch is made from cannot be read");
    offset += count;
    to = to.subspan(gap + count);
  }
  std::ranges::fill(to, 0);
}

void read_checked(Context& context, FileTable& files, std::span<const PlacedChunk> chunks,
                  const std::function<void(std::span<const ReadChunk>)>& use) {
  const std::vector<size_t> starts = batch_starts(chunks);
  std::vector<Bytes> buffers(context.threads);
  parallel_for(context, starts.size() - 1, [&](size_t batch, unsigned worker) {
    buffers[worker].resize(kBatchSize);
    MutableBytes room = buffers[worker];
    std::vector<std::shared_ptr<File>> opened;
    std::vector<ReadChunk> right;
    for (size_t first = starts[batch], end = first; first < starts[batch + 1]; first = end) {
      size_t size = chunks[end++].chunk.size;
      while (end < starts[batch + 1] && follows(chunks[end - 1], chunks[end]))
        size += chunks[end++].chunk.size;
      File* file = opened.emplace_back(files.open(chunks[first].place.file)).get();
      ByteView read =
          room.first(file == nullptr ? 0 : read_some(*file, chunks[first].place.offset, room.first(size)));
      for (size_t i = first; i < end && chunks[i].chunk.size <= read.size(); ++i) {
        const ByteView bytes = read.first(chunks[i].chunk.size);
        if (sha256(bytes) == chunks[i].chunk.id) right.push_back({i, bytes, file});
        read = read.subspan(bytes.size());
      }
      room = room.subspan(size);
      context.progress.done += size;
    }
    use(right);
  });
}

}  // namespace shoal

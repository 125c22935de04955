#include "engine/swarm/patch_spool.h"

#include <unordered_map>

namespace shoal {
namespace {

std::unordered_map<Hash, Extent> extents_of_objects(const Torrent& torrent) {
  std::unordered_map<Hash, Extent> extents;
  uint64_t offset = 0;
  for (const ObjectRef& object : torrent.objects) {
    extents.try_emplace(object.id, Extent{offset, object.size});
    offset += object.size;
  }
  return extents;
}

}  // namespace

class PatchSpool::SpoolShelf final : public Shelf {
 public:
  SpoolShelf(const Torrent& torrent, std::unique_ptr<File> opened)
      : Shelf(torrent.slices), file(std::move(opened)) {
    for (const Chunk& slice : torrent.slices) offsets.push_back(offsets.back() + slice.size);
  }

  // A piece's slices follow each other.
  void read(std::span<const uint32_t> slices, MutableBytes to) const override {
    catch_error(ErrorCode::disk, [&] { file->read(offsets[slices.front()], to); });
  }

  uint32_t file_of(uint32_t slice) const override { return slice; }

  const std::unique_ptr<File> file;
  std::vector<uint64_t> offsets{0};
};

bool PatchSpool::covers(const Torrent& torrent, std::span<const Part> segments) {
  const auto objects = extents_of_objects(torrent);
  return std::ranges::all_of(segments, [&](const Part& segment) {
    const auto object = objects.find(segment.object.id);
    return object != objects.end() && segment.extent.end() <= object->second.size;
  });
}

PatchSpool::PatchSpool(FileSystem& fs, Path path, const Torrent& torrent, std::span<const Part> segments)
    : fs_(fs),
      path_(std::move(path)),
      torrent_(torrent),
      parts_(slice_parts(torrent)),
      shelf_(std::make_shared<SpoolShelf>(torrent, fs.open(path_, OpenMode::create, Permissions::plain))),
      slices_(torrent.slices.size(), Holding::absent),
      segments_of_slice_(slices_.size()) {
  const bool resumes = shelf_->file->info().size > 0;
  const auto objects = extents_of_objects(torrent);
  Bytes bytes;
  for (const Part& part : segments) {
    const Extent extent{objects.at(part.object.id).offset + part.extent.offset, part.extent.size};
    Segment& segment = segments_.emplace_back(Segment{extent});
    for (auto piece = static_cast<uint32_t>(extent.offset / kPieceSize);
         uint64_t{piece} * kPieceSize < extent.end(); ++piece) {
      const std::span<const uint32_t> slices = torrent.chunks_of(piece);
      if (slices_[slices.front()] == Holding::absent) {
        bytes.resize(resumes ? torrent.size_of(piece) : 0);
        const bool is_here = resumes && !read_piece(*shelf_, slices, bytes);
        for (const uint32_t slice : slices) slices_[slice] = is_here ? Holding::present : Holding::wanted;
      }
      for (const uint32_t slice : slices) {
        if (slices_[slice] == Holding::present || parts_[slice].object != part.object) continue;
        segments_of_slice_[slice].push_back(segments_.size() - 1);
        ++segment.lacking_slices;
      }
    }
    if (segment.lacking_slices == 0) whole_.push_back(segments_.size() - 1);
  }
}

SwarmDownload PatchSpool::download_from(Source& origin) {
  const auto fetch = [this, &origin](std::span<const uint32_t> slices, PartOptions options,
                                     const Stock::Store& deliver) {
    options.on_unusable = [](size_t) {};
    fetch_slices(origin, parts_, torrent_.slices, slices, options, deliver);
  };
  return {.shelf = shelf_,
          .chunks = slices_,
          .store = [this](std::span<const FetchedChunk> slices) { store(slices); },
          .fetch = fetch,
          .is_abandoned = [this] { return is_abandoned_.load(); }};
}

void PatchSpool::store(std::span<const FetchedChunk> slices) {
  for (const auto& [slice, bytes] : slices) {
    shelf_->file->write(shelf_->offsets[slice], bytes);
    const std::lock_guard lock(mutex_);
    for (const size_t segment : segments_of_slice_[slice]) {
      if (--segments_[segment].lacking_slices == 0) whole_.push_back(segment);
    }
    changed_.notify_all();
  }
}

std::optional<size_t> PatchSpool::next_segment(Bytes& bytes) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return is_finished_ || !whole_.empty(); });
  if (whole_.empty() || is_abandoned_) return std::nullopt;
  const size_t index = whole_.front();
  whole_.pop_front();
  const Extent extent = segments_[index].extent;
  lock.unlock();
  bytes.resize(extent.size);
  shelf_->file->read(extent.offset, bytes);
  return index;
}

void PatchSpool::finish() {
  const std::lock_guard lock(mutex_);
  is_finished_ = true;
  changed_.notify_all();
}

void PatchSpool::abandon() {
  is_abandoned_ = true;
  finish();
}

void PatchSpool::unlink() {
  fs_.remove(path_);
}

}  // namespace shoal

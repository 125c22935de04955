#include "store/stage.h"

#include <algorithm>
#include <numeric>

#include "protocol/links.h"

namespace shoal {
namespace {

constexpr uint64_t kSmallestReserved = 2 * kMiB;
constexpr uint64_t kSmallestEarlyFlush = 128 * kKiB;
constexpr uint64_t kSmallestClone = 128 * kKiB;

bool continues(const StagePiece& first, const StagePiece& second) {
  return second.chunk == first.chunk + 1 && second.bytes.data() == first.bytes.data() + first.bytes.size() &&
         second.origin == first.origin &&
         (first.origin == nullptr || second.origin_offset == first.origin_offset + first.bytes.size());
}

// Shares the whole disk blocks of `bytes` with the file that they came from, and writes the rest.
bool clone_into(File& file, uint64_t offset, ByteView bytes, File& origin, uint64_t origin_offset) {
  if (bytes.size() < kSmallestClone || offset % kDiskBlock != origin_offset % kDiskBlock) return false;
  const uint64_t head = (kDiskBlock - offset % kDiskBlock) % kDiskBlock;
  const uint64_t shared = (bytes.size() - head) / kDiskBlock * kDiskBlock;
  if (!file.clone(origin, {origin_offset + head, shared}, offset + head)) return false;
  file.write(offset, bytes.first(head));
  file.write(offset + head + shared, bytes.subspan(head + shared));
  // The origin may have changed since its bytes were checked.
  Bytes cloned(bytes.size());
  return file.read(offset, cloned) == cloned.size() && std::ranges::equal(cloned, bytes);
}

}  // namespace

Stage::Stage(FileSystem& fs, const InstallPaths& paths, const Release& release,
             std::vector<Treatment> treatments, const std::vector<bool>& unchanged)
    : fs_(fs),
      paths_(paths),
      release_(release),
      treatments_(std::move(treatments)),
      sizes_(treatments_.size()),
      stamps_(treatments_.size(), kNoStamp),
      status_(release.manifest.chunks.size(), Status::elsewhere),
      offsets_(status_.size()) {
  const Manifest& manifest = release.manifest;
  for (size_t i = 0; i < treatments_.size(); ++i) {
    if (treatments_[i] == Treatment::keep) continue;
    for (uint32_t chunk = manifest.entries[i].first_chunk; chunk < manifest.entries[i].end_chunk(); ++chunk) {
      if (treatments_[i] == Treatment::in_place && unchanged[chunk]) continue;
      status_[chunk] = Status::missing;
      offsets_[chunk] = sizes_[i];
      sizes_[i] += manifest.chunks[chunk].size;
    }
  }
  link_twins();
}

void Stage::link_twins() {
  const std::vector<Chunk>& chunks = release_.manifest.chunks;
  std::vector<uint32_t> order(chunks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](uint32_t a, uint32_t b) {
    return chunks[a].id.prefix() != chunks[b].id.prefix() ? chunks[a].id.prefix() < chunks[b].id.prefix()
                                                          : chunks[a].id < chunks[b].id;
  });
  next_twin_.resize(chunks.size());
  for (size_t first = 0, i = 0; i < order.size(); ++i) {
    const bool last = i + 1 == order.size() || chunks[order[i + 1]] != chunks[order[i]];
    next_twin_[order[i]] = order[last ? first : i + 1];
    if (last) first = i + 1;
  }
}

Path Stage::file_of(size_t entry) const {
  const std::string& path = release_.manifest.entries[entry].path;
  return treatments_[entry] == Treatment::in_place ? paths_.staged_extents(release_.id, path)
                                                   : paths_.staged(release_.id, path);
}

std::vector<uint32_t> Stage::wanted() const {
  std::vector<uint32_t> wanted;
  std::vector<bool> covered(status_.size());
  for (uint32_t chunk = 0; chunk < status_.size(); ++chunk) {
    if (!is_missing(chunk) || covered[chunk]) continue;
    wanted.push_back(chunk);
    for (uint32_t twin = next_twin_[chunk]; twin != chunk; twin = next_twin_[twin]) covered[twin] = true;
  }
  return wanted;
}

size_t Stage::missing_copies(uint32_t chunk) const {
  size_t count = is_missing(chunk) ? 1 : 0;
  for (uint32_t twin = next_twin_[chunk]; twin != chunk; twin = next_twin_[twin])
    count += is_missing(twin) ? 1 : 0;
  return count;
}

std::unique_ptr<File> Stage::open(size_t entry) const {
  const bool executable = release_.manifest.entries[entry].executable;
  return fs_.open(file_of(entry), OpenMode::create,
                  executable ? Permissions::executable : Permissions::plain);
}

// A new folder moves in whole, so it must hold nothing that an earlier run wanted and this one does not.
void Stage::remove_leftovers() {
  const std::vector<Entry>& entries = release_.manifest.entries;
  for (size_t i = 0; i < entries.size(); ++i) {
    if (treatments_[i] != Treatment::keep) continue;
    const auto parent = find_entry(entries, parent_of(entries[i].path));
    if (parent && treatments_[*parent] == Treatment::write) remove_tree(fs_, file_of(i));
  }
}

void Stage::create(const std::function<void()>& between) {
  const std::vector<Entry>& entries = release_.manifest.entries;
  folders_ = {paths_.stages, folder(), paths_.staged(release_.id, "").parent_path()};
  if (fs_.info(folder()).exists()) remove_leftovers();
  std::set<std::string_view> parents;
  for (size_t i = 0; i < entries.size(); ++i) {
    if (treatments_[i] != Treatment::write) continue;
    std::string_view path = entries[i].is_directory() ? entries[i].path : parent_of(entries[i].path);
    while (!path.empty() && parents.insert(path).second) path = parent_of(path);
  }
  for (const std::string_view path : parents) folders_.push_back(paths_.staged(release_.id, path));
  for (const Path& path : folders_) {
    between();
    if (fs_.make_directory(path) || fs_.info(path).type == FileType::directory) continue;
    fs_.remove(path);
    fs_.make_directory(path);
  }

  const bool reserves = !fs_.traits(folder()).copies_on_write;
  for (size_t i = 0; i < entries.size(); ++i) {
    if (treatments_[i] == Treatment::keep) continue;
    between();
    if (entries[i].type == EntryType::link) {
      remove_tree(fs_, file_of(i));
      leads_to_folder(entries, entries[i]) ? fs_.make_folder_link(file_of(i), entries[i].link_target)
                                           : fs_.make_link(file_of(i), entries[i].link_target);
    } else if (entries[i].is_file() && sizes_[i] == 0) {
      open(i);
    } else if (sizes_[i] >= kSmallestReserved && reserves) {
      open(i)->reserve(sizes_[i]);
    }
  }
}

void Stage::write(std::span<const StagePiece> pieces, const std::function<void()>& between_writes) {
  std::vector<StagePiece> writes;
  for (StagePiece piece : pieces) {
    const uint32_t first = piece.chunk;
    do {
      if (is_missing(piece.chunk)) writes.push_back(piece);
      piece.chunk = next_twin_[piece.chunk];
    } while (piece.chunk != first);
  }
  std::ranges::sort(writes, {}, &StagePiece::chunk);

  for (std::span<const StagePiece> rest = writes; !rest.empty();) {
    const uint32_t entry = release_.manifest.entry_of(rest.front().chunk);
    const uint32_t end = release_.manifest.entries[entry].end_chunk();
    const auto file = open(entry);
    while (!rest.empty() && rest.front().chunk < end) {
      size_t count = 1;
      uint64_t size = rest.front().bytes.size();
      for (; count < rest.size() && rest[count].chunk < end && continues(rest[count - 1], rest[count]);
           ++count) {
        size += rest[count].bytes.size();
      }
      write_run(*file, rest.first(count));
      if (size == sizes_[entry]) {
        // Saves finish() a second walk of the path, which is much of the cost of a small file.
        if (const FileInfo info = file->info(); info.size == size) stamps_[entry] = info.modified_ns;
      }
      rest = rest.subspan(count);
      between_writes();
    }
  }
}

void Stage::write_run(File& file, std::span<const StagePiece> run) {
  const StagePiece& first = run.front();
  const ByteView bytes(first.bytes.data(), run.back().bytes.data() + run.back().bytes.size());
  const uint64_t offset = offsets_[first.chunk];
  if (first.origin == nullptr || !clone_into(file, offset, bytes, *first.origin, first.origin_offset)) {
    file.write(offset, bytes);
    if (bytes.size() >= kSmallestEarlyFlush) file.start_flush({offset, bytes.size()});
  }
  for (const StagePiece& piece : run) mark_present(piece.chunk);
}

std::vector<Path> Stage::finish(std::span<Stamp> stamps) {
  if (std::ranges::count(status_, Status::missing) > 0) fail(ErrorCode::bug, "the stage is incomplete");
  std::vector<Path> unsynced = folders_;
  for (size_t i = 0; i < treatments_.size(); ++i) {
    if (treatments_[i] == Treatment::keep || !release_.manifest.entries[i].is_file()) continue;
    unsynced.push_back(file_of(i));
    if (stamps_[i] == kNoStamp) {
      const FileInfo info = fs_.info(unsynced.back());
      if (info.type != FileType::file || info.size < sizes_[i]) {
        fail(ErrorCode::disk, "{} was changed by another program; try again", to_utf8(unsynced.back()));
      }
      if (info.size > sizes_[i]) open(i)->resize(sizes_[i]);
      stamps_[i] = info.size == sizes_[i] ? info.modified_ns : fs_.info(unsynced.back()).modified_ns;
    }
    stamps[i] = stamps_[i];
  }
  return unsynced;
}

}  // namespace shoal

#include "engine/local/shelf.h"

#include <algorithm>

#include "store/files.h"

namespace shoal {

PlacedShelf::PlacedShelf(FileSystem& fs, std::vector<Chunk> chunks)
    : Shelf(std::move(chunks)), fs_(fs), places_(this->chunks().size(), {kNoFile, 0}) {}

uint32_t PlacedShelf::add_file(const Path& path) {
  paths_.push_back(path.native());
  return static_cast<uint32_t>(paths_.size() - 1);
}

void PlacedShelf::add_entry(const Entry& entry, const Path& path) {
  ChunkPlace next{add_file(path), 0};
  for (uint32_t chunk = entry.first_chunk; chunk < entry.end_chunk(); next.offset += chunks()[chunk++].size)
    place(chunk, next);
}

void PlacedShelf::place(uint32_t chunk, ChunkPlace place) {
  if (is_placed(chunk)) {
    spare_places_.resize(places_.size(), {kNoFile, 0});
    spare_places_[chunk] = places_[chunk];
  }
  places_[chunk] = place;
}

bool PlacedShelf::read_at(ChunkPlace place, MutableBytes to) const {
  size_t count = 0;
  if (place.file == kNoFile) return false;
  catch_error(ErrorCode::disk,
              [&] { count = open_for_reading(fs_, paths_[place.file])->read(place.offset, to); });
  return count == to.size();
}

void PlacedShelf::read(std::span<const uint32_t> wanted, MutableBytes to) const {
  const auto read_runs = [&](std::span<const ChunkPlace> places, std::span<const uint32_t> rest,
                             MutableBytes room, const auto& on_failure) {
    while (!rest.empty()) {
      const ChunkPlace start = places[rest.front()];
      size_t count = 0;
      size_t size = 0;
      do {
        size += chunks()[rest[count++]].size;
      } while (count < rest.size() && places[rest[count]].file == start.file &&
               places[rest[count]].offset == start.offset + size);
      if (!read_at(start, room.first(size))) on_failure(rest.first(count), room);
      rest = rest.subspan(count);
      room = room.subspan(size);
    }
  };
  read_runs(places_, wanted, to, [&](std::span<const uint32_t> run, MutableBytes room) {
    if (!spare_places_.empty()) read_runs(spare_places_, run, room, [](auto, auto) {});
  });
}

std::optional<uint32_t> find_wrong_chunk(std::span<const Chunk> chunks, std::span<const uint32_t> piece,
                                         ByteView bytes) {
  for (const uint32_t chunk : piece) {
    if (sha256(bytes.first(chunks[chunk].size)) != chunks[chunk].id) return chunk;
    bytes = bytes.subspan(chunks[chunk].size);
  }
  if (std::ranges::count(bytes, 0) != std::ssize(bytes)) return piece.back();
  return std::nullopt;
}

std::optional<uint32_t> read_piece(const Shelf& shelf, std::span<const uint32_t> piece, MutableBytes to) {
  size_t size = 0;
  for (const uint32_t chunk : piece) size += shelf.chunks()[chunk].size;
  shelf.read(piece, to.first(size));
  std::ranges::fill(to.subspan(size), 0);
  return find_wrong_chunk(shelf.chunks(), piece, to);
}

}  // namespace shoal

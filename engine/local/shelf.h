// Where the chunks of a torrent can be read.
#pragma once

#include "protocol/release.h"
#include "protocol/torrent.h"
#include "store/chunk_index.h"

namespace shoal {

// Thread-safe once it is filled.
class Shelf {
 public:
  explicit Shelf(std::vector<Chunk> chunks) : chunks_(std::move(chunks)) {}
  virtual ~Shelf() = default;

  std::span<const Chunk> chunks() const { return chunks_; }

  // Lays these chunks end to end. Whatever cannot be read is left as it was, for the hashes to find.
  virtual void read(std::span<const uint32_t> chunks, MutableBytes to) const = 0;
  // Chunks with the same number lie in one file, so they go bad together.
  virtual uint32_t file_of(uint32_t chunk) const = 0;

 private:
  std::vector<Chunk> chunks_;
};

// Chunks in plain files. A file is open only while it is read, so an update never finds it in use for long.
class PlacedShelf final : public Shelf {
 public:
  static constexpr uint32_t kNoFile = UINT32_MAX;

  PlacedShelf(FileSystem& fs, std::vector<Chunk> chunks);

  uint32_t add_file(const Path& path);
  // Adds the file of an entry, and places its chunks, whose positions must be the shelf's.
  void add_entry(const Entry& entry, const Path& path);
  // The chunk's earlier place, if it had one, is tried when this one cannot be read.
  void place(uint32_t chunk, ChunkPlace place);
  bool is_placed(uint32_t chunk) const { return places_[chunk].file != kNoFile; }

  void read(std::span<const uint32_t> chunks, MutableBytes to) const override;
  uint32_t file_of(uint32_t chunk) const override { return places_[chunk].file; }

 private:
  bool read_at(ChunkPlace place, MutableBytes to) const;

  FileSystem& fs_;
  std::vector<Path::string_type> paths_;
  std::vector<ChunkPlace> places_;
  std::vector<ChunkPlace> spare_places_;
};

// The first chunk of a piece whose bytes are wrong, if any.
std::optional<uint32_t> find_wrong_chunk(std::span<const Chunk> chunks, std::span<const uint32_t> piece,
                                         ByteView bytes);

// Fills `to` with a whole piece, padding included. Returns as the above.
std::optional<uint32_t> read_piece(const Shelf& shelf, std::span<const uint32_t> piece, MutableBytes to);

}  // namespace shoal

// Which block holds each chunk of a release. Chunks are known by position, not by id, so a page costs a
// few bytes for each block.
#pragma once

#include <map>

#include "protocol/block.h"
#include "protocol/entry.h"

namespace shoal {

inline constexpr size_t kChunksPerLocationPage = 16384;

inline size_t location_page_count(size_t chunk_count) {
  return (chunk_count + kChunksPerLocationPage - 1) / kChunksPerLocationPage;
}

struct Location {
  uint32_t block = 0;   // an index into a BlockTable
  uint32_t offset = 0;  // within the block's plain bytes
};

// Numbers the blocks that any number of pages mention. One writer at a time.
class BlockTable {
 public:
  // The block's number, which is new unless the block is already known.
  uint32_t add(const Block& block);
  const Block& operator[](uint32_t number) const { return blocks_[number]; }
  size_t size() const { return blocks_.size(); }

 private:
  std::vector<Block> blocks_;
  std::map<std::pair<Hash, uint64_t>, uint32_t> numbers_;
};

// `chunks` and `locations` cover the whole release; these write and read the part that is page `page`.
// Decoding throws `damaged`, and may then have changed that part of `locations`.
Bytes encode_location_page(size_t page, std::span<const Chunk> chunks, std::span<const Block> blocks,
                           std::span<const Location> locations);
void decode_location_page(ByteView bytes, size_t page, std::span<const Chunk> chunks, BlockTable& blocks,
                          std::span<Location> locations);

// Consecutive chunks of a release within one block.
struct BlockRun {
  Block block;
  Extent plain;
};

// What a page says to whoever lacks the chunk list. Throws `damaged`.
std::vector<BlockRun> decode_block_runs(ByteView page);

}  // namespace shoal

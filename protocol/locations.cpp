#include "protocol/locations.h"

#include <unordered_map>

#include "protocol/layout.pb.h"
#include "protocol/wire.h"

namespace shoal {
namespace {

constexpr std::string_view kWhat = "layout's list of locations";

std::pair<size_t, size_t> chunks_of_page(size_t page, size_t chunk_count) {
  return {page * kChunksPerLocationPage, std::min(chunk_count, (page + 1) * kChunksPerLocationPage)};
}

// Checks that the page's runs name only these.
std::vector<Block> blocks_in(const wire::LocationPage& message) {
  const size_t pack_count = column_length(kWhat, message.packs());
  column_length(kWhat, message.block_packs(), message.block_offsets(), message.block_stored_sizes(),
                message.block_plain_sizes());
  column_length(kWhat, message.run_blocks(), message.run_offsets(), message.run_lengths(),
                message.run_sizes());
  std::vector<Block> blocks;
  for (int row = 0; row < message.block_packs_size(); ++row) {
    require_valid(message.block_packs(row) < pack_count, kWhat);
    blocks.push_back({{from_wire(message.packs(static_cast<int>(message.block_packs(row)))),
                       {message.block_offsets(row), message.block_stored_sizes(row)}},
                      message.block_plain_sizes(row)});
    check_block(blocks.back());
  }
  for (const uint32_t block : message.run_blocks()) require_valid(block < blocks.size(), kWhat);
  return blocks;
}

}  // namespace

uint32_t BlockTable::add(const Block& block) {
  const auto [found, is_new] = numbers_.try_emplace({block.stored.object.id, block.stored.extent.offset},
                                                    static_cast<uint32_t>(blocks_.size()));
  if (is_new) blocks_.push_back(block);
  const Block& known = blocks_[found->second];
  require_valid(known.stored.extent == block.stored.extent && known.plain_size == block.plain_size, kWhat);
  return found->second;
}

Bytes encode_location_page(size_t page, std::span<const Chunk> chunks, std::span<const Block> blocks,
                           std::span<const Location> locations) {
  wire::LocationPage message;
  std::unordered_map<Hash, uint32_t> pack_rows;
  std::unordered_map<uint32_t, uint32_t> block_rows;
  const auto row_of = [&](uint32_t number) {
    const auto [row, is_new] = block_rows.try_emplace(number, block_rows.size());
    if (!is_new) return row->second;
    const Block& block = blocks[number];
    const auto [pack, is_new_pack] = pack_rows.try_emplace(block.stored.object.id, pack_rows.size());
    if (is_new_pack) to_wire(block.stored.object, message.add_packs());
    message.add_block_packs(pack->second);
    message.add_block_offsets(static_cast<uint32_t>(block.stored.extent.offset));
    message.add_block_stored_sizes(static_cast<uint32_t>(block.stored.extent.size));
    message.add_block_plain_sizes(block.plain_size);
    return row->second;
  };

  auto [chunk, end] = chunks_of_page(page, chunks.size());
  while (chunk < end) {
    const Location start = locations[chunk];
    uint32_t length = 0;
    uint32_t offset = start.offset;
    for (; chunk < end && locations[chunk].block == start.block && locations[chunk].offset == offset;
         ++length) {
      offset += chunks[chunk++].size;
    }
    message.add_run_blocks(row_of(start.block));
    message.add_run_offsets(start.offset);
    message.add_run_lengths(length);
    message.add_run_sizes(offset - start.offset);
  }
  return serialize(message);
}

void decode_location_page(ByteView bytes, size_t page, std::span<const Chunk> chunks, BlockTable& blocks,
                          std::span<Location> locations) {
  const auto message = parse_message<wire::LocationPage>(bytes, kWhat);
  std::vector<uint32_t> numbers;
  for (const Block& block : blocks_in(message)) numbers.push_back(blocks.add(block));

  const auto [first, end] = chunks_of_page(page, chunks.size());
  size_t chunk = first;
  for (int row = 0; row < message.run_blocks_size(); ++row) {
    require_valid(message.run_lengths(row) <= end - chunk, kWhat);
    Location location{numbers[message.run_blocks(row)], message.run_offsets(row)};
    for (const size_t run_end = chunk + message.run_lengths(row); chunk < run_end; ++chunk) {
      require_valid(uint64_t{location.offset} + chunks[chunk].size <= blocks[location.block].plain_size,
                    kWhat);
      locations[chunk] = location;
      location.offset += chunks[chunk].size;
    }
  }
  require_valid(chunk == end, kWhat);
}

std::vector<BlockRun> decode_block_runs(ByteView page) {
  const auto message = parse_message<wire::LocationPage>(page, kWhat);
  const std::vector<Block> blocks = blocks_in(message);
  std::vector<BlockRun> runs;
  for (int row = 0; row < message.run_blocks_size(); ++row) {
    runs.push_back({blocks[message.run_blocks(row)], {message.run_offsets(row), message.run_sizes(row)}});
    require_valid(runs.back().plain.end() <= runs.back().block.plain_size, kWhat);
  }
  return runs;
}

}  // namespace shoal

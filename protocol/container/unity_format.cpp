// UnityFS, the format of AssetBundles: a header, a table of blocks, and the blocks. Numbers are big-endian.
#include "protocol/container/format.h"
#include "protocol/error.h"

namespace shoal::container {
namespace {

constexpr std::string_view kSignature{"UnityFS\0", 8};
constexpr size_t kLargestHeader = 256;
constexpr size_t kLargestTable = 4 * kMiB;
constexpr size_t kLargestClosedTable = kKiB;
constexpr uint32_t kMethodMask = 0x3f;
constexpr uint32_t kTableAtEnd = 0x80;
constexpr uint32_t kAlignedBlocks = 0x200;

struct Header {
  std::string engine_version;
  PackedStream table;
  uint64_t first_block = 0;
};

std::optional<CodecId> codec_of(uint32_t flags) {
  const uint32_t method = flags & kMethodMask;
  if (method > 3) return std::nullopt;
  return method == 0 ? CodecId::stored : method == 1 ? CodecId::lzma : CodecId::lz4;
}

uint64_t aligned(uint64_t offset) {
  return (offset + 15) / 16 * 16;
}

Header read_header(uint64_t size, const ReadAt& read) {
  Bytes bytes(std::min<uint64_t>(size, kLargestHeader));
  read(0, bytes);
  FieldReader fields(bytes);
  require_well_formed(as_text(fields.take(kSignature.size())) == kSignature);
  const auto format = fields.big<uint32_t>();
  fields.text();  // the player's version, which is always "5.x.x"
  Header header{std::string(fields.text())};
  const auto end = fields.big<uint64_t>();
  const auto table_size = fields.big<uint32_t>();
  const auto table_plain_size = fields.big<uint32_t>();
  const auto flags = fields.big<uint32_t>();

  // Some builds of format 6 align the table too. No table begins with so many zeros and is compressed.
  uint64_t at = bytes.size() - fields.left();
  const ByteView padding = fields.take(aligned(at) - at);
  if (format >= 7 || (codec_of(flags) == CodecId::lz4 && (flags & kTableAtEnd) == 0 &&
                      std::ranges::all_of(padding, [](uint8_t byte) { return byte == 0; })))
    at = aligned(at);
  require_well_formed(end <= size && at + table_size <= end && table_plain_size <= kLargestTable);
  const bool is_at_end = (flags & kTableAtEnd) != 0;
  header.table = {
      codec_of(flags), {is_at_end ? end - table_size : at, table_size}, table_plain_size, "table"};
  if (!is_at_end) at += table_size;
  header.first_block = (flags & kAlignedBlocks) != 0 ? aligned(at) : at;
  return header;
}

Bytes read_table(const PackedStream& table, const ReadAt& read) {
  require_well_formed(table.codec && table.stored.size <= kLargestTable);
  Bytes stored(table.stored.size);
  read(table.stored.offset, stored);
  FieldReader fields(stored);
  Input input(stored.size(), [&](MutableBytes to) { std::ranges::copy(fields.take(to.size()), to.begin()); });
  Bytes plain;
  require_well_formed(!catch_error(ErrorCode::damaged, [&] {
    require_codec(*table.codec).unpack(input, table.plain_size, [&](ByteView more) { append(plain, more); });
  }));
  return plain;
}

std::vector<PackedStream> list_blocks(uint64_t size, const ReadAt& read) {
  const Header header = read_header(size, read);
  const Bytes table = read_table(header.table, read);
  const bool table_is_first = header.table.stored.offset < header.first_block;
  const uint64_t limit = table_is_first ? size : header.table.stored.offset;
  FieldReader fields(table);
  fields.take(16);  // a hash
  std::vector<PackedStream> streams;
  uint64_t at = header.first_block;
  for (uint32_t i = 0, count = fields.big<uint32_t>(); i < count; ++i) {
    const auto plain_size = fields.big<uint32_t>();
    const auto stored_size = fields.big<uint32_t>();
    streams.push_back({codec_of(fields.big<uint16_t>()), {at, stored_size}, plain_size, std::to_string(i)});
    at += stored_size;
    require_well_formed(at <= limit);
  }
  // A small table saves next to nothing, and would make an LZMA bundle depend on the LZ4 encoder too.
  if (header.table.stored.size > kLargestClosedTable)
    streams.insert(table_is_first ? streams.begin() : streams.end(), header.table);
  std::erase_if(streams, [](const PackedStream& stream) { return stream.codec == CodecId::stored; });
  return streams;
}

}  // namespace

Format unity_format() {
  return {kSignature, list_blocks};
}

std::string unity_version_of(uint64_t size, const ReadAt& read) {
  const auto version = unless_malformed([&] { return read_header(size, read).engine_version; });
  return version && !version->starts_with("0.") ? *version : "";
}

}  // namespace shoal::container

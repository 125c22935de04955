#include "protocol/container/zip_directory.h"

#include <array>

namespace shoal::container {
namespace {

constexpr uint32_t kLocalSignature = 0x04034b50;
constexpr uint32_t kEntrySignature = 0x02014b50;
constexpr uint32_t kEndSignature = 0x06054b50;
constexpr uint32_t kEnd64Signature = 0x06064b50;
constexpr uint32_t kLocatorSignature = 0x07064b50;
constexpr size_t kLocalSize = 30;
constexpr size_t kEntrySize = 46;
constexpr size_t kEndSize = 22;
constexpr size_t kEnd64Size = 56;
constexpr size_t kLocatorSize = 20;
constexpr uint16_t kZip64Field = 1;

struct Directory {
  Extent extent;
  uint64_t entry_count = 0;
  uint64_t prefix = 0;  // bytes before the archive that its offsets do not count, such as a program's
};

// The end record is followed by a comment, whose size it gives.
std::optional<uint64_t> find_end_record(uint64_t size, const ReadAt& read) {
  Bytes tail(std::min<uint64_t>(size, kEndSize + UINT16_MAX));
  if (tail.size() < kEndSize) return std::nullopt;
  read(size - tail.size(), tail);
  for (size_t comment = 0; comment + kEndSize <= tail.size(); ++comment) {
    const uint8_t* record = &tail[tail.size() - kEndSize - comment];
    if (load_le<uint32_t>(record) == kEndSignature && load_le<uint16_t>(record + kEndSize - 2) == comment)
      return size - kEndSize - comment;
  }
  return std::nullopt;
}

template <size_t kSize>
std::array<uint8_t, kSize> read_record(uint64_t offset, uint64_t limit, const ReadAt& read) {
  require_well_formed(offset <= limit && kSize <= limit - offset);
  std::array<uint8_t, kSize> record{};
  read(offset, record);
  return record;
}

// The two kinds of end record have the same fields, of different widths.
template <typename Disk, typename Count, typename Size>
Directory parse_end_fields(FieldReader fields, uint64_t record_offset) {
  require_well_formed(fields.little<Disk>() == 0);  // this disk
  require_well_formed(fields.little<Disk>() == 0);  // the directory's
  fields.little<Count>();
  const uint64_t count = fields.little<Count>();
  const uint64_t size = fields.little<Size>();
  const uint64_t offset = fields.little<Size>();
  require_well_formed(size <= std::min<uint64_t>(record_offset, kMaxZipDirectorySize) &&
                      offset <= record_offset - size &&
                      count <= std::min<uint64_t>(kMaxZipEntries, size / kEntrySize));
  return {{record_offset - size, size}, count, record_offset - size - offset};
}

Directory locate_directory(uint64_t end, const ReadAt& read) {
  if (end >= kLocatorSize + kEnd64Size) {
    const auto locator = read_record<kLocatorSize>(end - kLocatorSize, end, read);
    if (load_le<uint32_t>(locator.data()) == kLocatorSignature) {
      const auto offset = load_le<uint64_t>(&locator[8]);
      const auto record = read_record<kEnd64Size>(offset, end - kLocatorSize, read);
      require_well_formed(load_le<uint32_t>(record.data()) == kEnd64Signature);
      return parse_end_fields<uint32_t, uint64_t, uint64_t>(FieldReader(ByteView(record).subspan(16)),
                                                            offset);
    }
  }
  const auto record = read_record<kEndSize>(end, end + kEndSize, read);
  return parse_end_fields<uint16_t, uint16_t, uint32_t>(FieldReader(ByteView(record).subspan(4)), end);
}

// A value that does not fit its 32 bits stands in the zip64 field, in this order.
void widen(FieldReader extra, ZipEntry& entry) {
  while (extra.left() >= 4) {
    const auto kind = extra.little<uint16_t>();
    const auto size = extra.little<uint16_t>();
    FieldReader field(extra.take(std::min<size_t>(size, extra.left())));
    if (kind != kZip64Field) continue;
    for (uint64_t* value : {&entry.plain_size, &entry.stored.size, &entry.stored.offset}) {
      if (*value == UINT32_MAX) *value = field.little<uint64_t>();
    }
    return;
  }
}

// Leaves the offset of the entry's local header in `stored`.
ZipEntry parse_entry(FieldReader& fields) {
  require_well_formed(fields.little<uint32_t>() == kEntrySignature);
  ZipEntry entry;
  fields.take(4);  // versions
  entry.is_encrypted = (fields.little<uint16_t>() & 1) != 0;
  entry.method = fields.little<uint16_t>();
  fields.take(8);  // time and checksum
  entry.stored.size = fields.little<uint32_t>();
  entry.plain_size = fields.little<uint32_t>();
  const auto name_size = fields.little<uint16_t>();
  const auto extra_size = fields.little<uint16_t>();
  const auto comment_size = fields.little<uint16_t>();
  fields.take(8);  // disk and attributes
  entry.stored.offset = fields.little<uint32_t>();
  entry.name = as_text(fields.take(name_size));
  widen(FieldReader(fields.take(extra_size)), entry);
  fields.take(comment_size);
  require_well_formed(!entry.is_verbatim() || entry.plain_size == entry.stored.size);
  return entry;
}

std::vector<ZipEntry> read_entries(const Directory& directory, const ReadAt& read) {
  Bytes table(directory.extent.size);
  read(directory.extent.offset, table);
  FieldReader fields(table);
  std::vector<ZipEntry> entries;
  entries.reserve(directory.entry_count);
  while (entries.size() < directory.entry_count) entries.push_back(parse_entry(fields));
  require_well_formed(fields.left() == 0);
  std::sort(entries.begin(), entries.end(),
            [](const ZipEntry& a, const ZipEntry& b) { return a.stored.offset < b.stored.offset; });

  const uint64_t limit = directory.extent.offset;
  uint64_t end = 0;
  for (ZipEntry& entry : entries) {
    require_well_formed(entry.stored.offset <= limit);
    const uint64_t header = entry.stored.offset + directory.prefix;
    const auto local = read_record<kLocalSize>(header, limit, read);
    // Aligning tools pad the local extra field, so the directory cannot tell where the data starts.
    entry.stored.offset = header + kLocalSize + load_le<uint16_t>(&local[26]) + load_le<uint16_t>(&local[28]);
    require_well_formed(load_le<uint32_t>(local.data()) == kLocalSignature && header >= end &&
                        entry.stored.offset <= limit && entry.stored.size <= limit - entry.stored.offset);
    end = entry.stored.end();
  }
  return entries;
}

}  // namespace

std::optional<std::vector<ZipEntry>> read_zip_directory(uint64_t size, const ReadAt& read) {
  const auto end = find_end_record(size, read);
  if (!end) return std::nullopt;
  return unless_malformed([&] { return read_entries(locate_directory(*end, read), read); });
}

}  // namespace shoal::container

#include "protocol/patch/executable.h"

#include <algorithm>

namespace shoal::patch {
namespace {

// A part of a file, or no bytes if it does not lie within the file.
class Header {
 public:
  Header(const Stream& bytes, Extent file, uint64_t offset, size_t size) {
    if (size == 0 || offset > file.size || size > file.size - offset) return;
    bytes_.resize(size);
    bytes.read(file.offset + offset, bytes_);
  }

  bool starts_with(std::string_view magic) const { return as_text(bytes_).starts_with(magic); }
  uint16_t u16(size_t at) const { return field<uint16_t>(at); }
  uint32_t u32(size_t at) const { return field<uint32_t>(at); }
  uint64_t u64(size_t at) const { return field<uint64_t>(at); }

 private:
  template <typename Integer>
  Integer field(size_t at) const {
    return at + sizeof(Integer) <= bytes_.size() ? load_le<Integer>(&bytes_[at]) : Integer{0};
  }

  Bytes bytes_;
};

void add_section(Executable& executable, Extent file, Extent in_file, uint64_t address, Content content) {
  const uint32_t limit = executable.space.size;
  if (in_file.size == 0 || in_file.offset > file.size || in_file.size > file.size - in_file.offset) return;
  if (address > limit || in_file.size > limit - address) return;
  const Extent extent{file.offset + in_file.offset, in_file.size};
  std::vector<Section>& sections = executable.sections;
  if (!sections.empty()) {
    Section& last = sections.back();
    if (extent.offset < last.extent.end()) return;
    if (last.content == content && address - last.address == extent.offset - last.extent.offset) {
      last.extent.size = extent.end() - last.extent.offset;
      return;
    }
  }
  if (sections.size() < kMaxSections) sections.push_back({extent, static_cast<uint32_t>(address), content});
}

constexpr size_t kMaxTableEntries = 256;

Executable parse_pe(const Stream& bytes, Extent file, const Header& dos) {
  constexpr uint16_t kAmd64 = 0x8664;
  constexpr uint16_t kPe32Plus = 0x20b;
  constexpr uint32_t kExecute = 0x20000000;
  constexpr size_t kOptionalHeader = 24;
  constexpr size_t kEntrySize = 40;
  const uint64_t start = dos.u32(60);
  const Header header(bytes, file, start, kOptionalHeader + 60);
  if (!header.starts_with({"PE\0\0", 4}) || header.u16(4) != kAmd64 ||
      header.u16(kOptionalHeader) != kPe32Plus)
    return {};
  Executable executable{
      {.size = header.u32(kOptionalHeader + 56), .base = header.u32(kOptionalHeader + 24), .is_pe = true}};
  const size_t table_size = std::min<size_t>(header.u16(6), kMaxTableEntries) * kEntrySize;
  const Header table(bytes, file, start + kOptionalHeader + header.u16(20), table_size);
  for (size_t at = 0; at < table_size; at += kEntrySize)
    add_section(executable, file, {table.u32(at + 20), std::min(table.u32(at + 8), table.u32(at + 16))},
                table.u32(at + 12), (table.u32(at + 36) & kExecute) != 0 ? Content::code : Content::data);
  return executable;
}

Executable parse_elf(const Stream& bytes, Extent file, const Header& header) {
  constexpr uint16_t kAmd64 = 62;
  constexpr size_t kProgramEntrySize = 56;
  constexpr uint32_t kLoad = 1;
  constexpr uint32_t kUnwindTable = 0x6474e550;
  if (header.u16(18) != kAmd64) return {};
  const size_t programs_size = std::min<size_t>(header.u16(56), kMaxTableEntries) * kProgramEntrySize;
  const Header programs(bytes, file, header.u64(32), programs_size);
  uint64_t base = UINT64_MAX;
  uint64_t end = 0;
  uint64_t unwind_table = 0;
  for (size_t at = 0; at < programs_size; at += kProgramEntrySize) {
    const uint64_t address = programs.u64(at + 16);
    if (programs.u32(at) == kUnwindTable) unwind_table = address;
    if (programs.u32(at) != kLoad) continue;
    base = std::min(base, address);
    end = std::max(end, address + programs.u64(at + 40));
  }
  if (end <= base || end - base > kMaxImageSize) return {};
  Executable executable{{.size = static_cast<uint32_t>(end - base),
                         .base = static_cast<uint32_t>(base),
                         .unwind_table = static_cast<uint32_t>(unwind_table - base)}};

  constexpr size_t kSectionEntrySize = 64;
  constexpr uint32_t kNoBits = 8;
  constexpr uint64_t kAllocate = 2;
  constexpr uint64_t kExecute = 4;
  const size_t table_size = std::min<size_t>(header.u16(60), kMaxTableEntries) * kSectionEntrySize;
  const Header table(bytes, file, header.u64(40), table_size);
  for (size_t at = 0; at < table_size; at += kSectionEntrySize) {
    const uint64_t flags = table.u64(at + 8);
    const uint64_t address = table.u64(at + 16);
    if (table.u32(at + 4) == kNoBits || (flags & kAllocate) == 0) continue;
    const Content data = address == unwind_table ? Content::unwind_table : Content::data;
    add_section(executable, file, {table.u64(at + 24), table.u64(at + 32)}, address - base,
                (flags & kExecute) != 0 ? Content::code : data);
  }
  return executable;
}

}  // namespace

std::optional<Executable> parse_executable(const Stream& bytes, Extent file) {
  const Header start(bytes, file, 0, 64);
  Executable executable;
  if (start.starts_with("MZ")) executable = parse_pe(bytes, file, start);
  if (start.starts_with("\177ELF\2\1")) executable = parse_elf(bytes, file, start);
  if (executable.sections.empty() || executable.space.size > kMaxImageSize) return std::nullopt;
  return executable;
}

}  // namespace shoal::patch

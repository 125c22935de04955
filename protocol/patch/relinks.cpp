#include "protocol/patch/relinks.h"

namespace shoal::patch {
namespace {

enum SharedColumn : uint8_t { kHeaders, kStarts, kShifts, kColumns };
constexpr size_t kMaxColumnSize = 4 * kMiB;

void put_space(Bytes& column, const AddressSpace& space) {
  for (const uint32_t field : {space.size, space.base, space.unwind_table, space.is_pe ? 1U : 0U})
    put_number(column, field);
}

AddressSpace read_space(Reader& column) {
  return {column.number32(kMaxImageSize), column.number32(), column.number32(), column.number(1) == 1};
}

Executable read_executable(Reader& column, uint64_t old_size) {
  Executable executable{read_space(column), std::vector<Section>(column.number(kMaxSections))};
  uint64_t end = 0;
  for (Section& section : executable.sections) {
    section.extent.offset = end + column.number(old_size - end);
    section.extent.size = column.number(old_size - section.extent.offset);
    section.address = column.number32();
    section.content = static_cast<Content>(column.number(static_cast<uint64_t>(Content::unwind_table)));
    end = section.extent.end();
  }
  return executable;
}

}  // namespace

Bytes write_relinks(std::span<const Relink> relinks, ColumnWriter& writer) {
  if (relinks.empty()) return {};
  std::array<Bytes, kColumns> columns;
  Bytes& headers = columns[kHeaders];
  put_number(headers, relinks.size());
  for (const Relink& relink : relinks) {
    put_space(headers, relink.old_executable.space);
    put_number(headers, relink.old_executable.sections.size());
    uint64_t end = 0;
    for (const Section& section : relink.old_executable.sections) {
      put_number(headers, section.extent.offset - end);
      put_number(headers, section.extent.size);
      put_number(headers, section.address);
      put_number(headers, static_cast<uint64_t>(section.content));
      end = section.extent.end();
    }
    put_space(headers, relink.new_space);
    put_number(headers, relink.map.steps().size());
    uint32_t start = 0;
    RecentValues shifts;
    for (const MapStep& step : relink.map.steps()) {
      put_number(columns[kStarts], step.start - start);
      put_number(columns[kShifts], shifts.encode(sign_extend(step.shift)));
      start = step.start;
    }
  }
  Bytes shared;
  for (const Bytes& column : columns) writer.write(column, shared);
  return shared;
}

std::vector<Relink> read_relinks(ByteView shared, uint64_t old_size) {
  if (shared.empty()) return {};
  Reader packed(shared);
  Decompressor decompressor;
  std::array<Bytes, kColumns> columns;
  for (Bytes& column : columns) {
    const PackedColumn next = PackedColumn::read(packed, kMaxColumnSize);
    column.resize(next.size);
    next.unpack(decompressor, column);
  }
  Reader headers(columns[kHeaders]);
  Reader starts(columns[kStarts]);
  Reader shift_codes(columns[kShifts]);
  std::vector<Relink> relinks;
  size_t steps_left = kMaxMapSteps;
  for (size_t count = headers.number(kMaxRelinks); count > 0; --count) {
    Executable old_executable = read_executable(headers, old_size);
    const AddressSpace new_space = read_space(headers);
    std::vector<MapStep> steps(headers.number(steps_left));
    steps_left -= steps.size();
    uint32_t start = 0;
    RecentValues shifts;
    for (MapStep& step : steps) {
      start += starts.number32(kMaxImageSize - start);
      step = {start, static_cast<uint32_t>(shifts.decode(shift_codes.number()))};
    }
    relinks.push_back({std::move(old_executable), new_space, AddressMap(steps)});
  }
  return relinks;
}

}  // namespace shoal::patch

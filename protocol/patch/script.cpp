#include "protocol/patch/script.h"

#include <algorithm>

namespace shoal::patch {

void write_script(const Script& script, Columns& columns) {
  Zone last{};
  for (const Zone& zone : script.zones) {
    put_number(columns[kZones], zone.at - last.end());
    put_number(columns[kZones], zone.size);
    put_number(columns[kZones], zone.relink * 2 + (zone.is_code ? 1 : 0));
    put_number(columns[kZones], zone.address - (last.address + last.size));
    last = zone;
  }
  uint32_t end = 0;
  RecentValues moves;
  for (const Match& match : script.matches) {
    put_number(columns[kLiteralSizes], match.at - end);
    put_number(columns[kMatchSizes], match.size);
    put_number(columns[kMoves], moves.encode(match.old_offset - match.at));
    end = match.end();
  }
}

void read_script(ColumnReaders& columns, const ScriptLimits& limits, Script& script) {
  script.zones.clear();
  for (Zone zone{}; !columns[kZones].empty(); script.zones.push_back(zone)) {
    const Zone last = zone;
    zone.at = last.end() + columns[kZones].number32(limits.output_size - last.end());
    zone.size = columns[kZones].number32(limits.output_size - zone.at);
    const uint32_t owner = columns[kZones].number32();
    zone.relink = owner / 2;
    zone.is_code = owner % 2 == 1;
    zone.address = last.address + last.size + columns[kZones].number32();
    if (zone.relink >= limits.relinks) reject("names an executable that it does not describe");
    if (script.zones.size() == kMaxZones) reject("has too many zones");
  }
  script.matches.clear();
  RecentValues moves;
  for (Match match{}; !columns[kMatchSizes].empty(); script.matches.push_back(match)) {
    match.at = match.end() + columns[kLiteralSizes].number32(limits.output_size - match.end());
    match.size = columns[kMatchSizes].number32(limits.output_size - match.at);
    match.old_offset = match.at + moves.decode(columns[kMoves].number());
    if (match.size == 0 || match.old_offset > limits.old_size ||
        match.size > limits.old_size - match.old_offset)
      reject("reads outside the old release");
    if (script.matches.size() == kMaxMatches) reject("has too many matches");
  }
}

void copy_matches(std::span<const Match> matches, const Stream& old_bytes, MutableBytes output,
                  std::vector<Extent>* sources) {
  constexpr size_t kMaxJoinedSize = 64 * kKiB;
  constexpr size_t kMaxSkip = 512;
  std::vector<const Match*> order;
  order.reserve(matches.size());
  for (const Match& match : matches) order.push_back(&match);
  std::stable_sort(order.begin(), order.end(),
                   [](const Match* a, const Match* b) { return a->old_offset < b->old_offset; });

  Bytes joined(kMaxJoinedSize);
  for (size_t first = 0, next = 0; first < order.size(); first = next) {
    Extent read{order[first]->old_offset, order[first]->size};
    for (next = first + 1; next < order.size() && order[next]->old_offset <= read.end() + kMaxSkip; ++next) {
      const uint64_t size = std::max(read.size, order[next]->old_offset + order[next]->size - read.offset);
      if (size > kMaxJoinedSize) break;
      read.size = size;
    }
    if (next == first + 1) {
      old_bytes.read(read.offset, output.subspan(order[first]->at, read.size));
    } else {
      old_bytes.read(read.offset, MutableBytes(joined).first(read.size));
      for (size_t i = first; i < next; ++i)
        std::memcpy(&output[order[i]->at], &joined[order[i]->old_offset - read.offset], order[i]->size);
    }
    if (sources == nullptr) continue;
    if (sources->empty() || sources->back().end() < read.offset)
      sources->push_back(read);
    else
      sources->back().size = std::max(sources->back().end(), read.end()) - sources->back().offset;
  }
}

}  // namespace shoal::patch

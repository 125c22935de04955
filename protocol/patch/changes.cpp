#include "protocol/patch/changes.h"

namespace shoal::patch {
namespace {

// Differences repeat where numbers changed, and the new bytes themselves where text did.
enum Form : uint8_t { kDifferences, kReplacements };

size_t packed_size(Compressor& compressor, ByteView column) {
  Bytes packed;
  compressor.compress(column, 1, packed);
  return packed.size();
}

}  // namespace

void encode_changes(std::span<const Match> matches, ByteView predicted, ByteView truth, Columns& columns) {
  Bytes differences{kDifferences};
  Bytes replacements{kReplacements};
  uint64_t gap = 0;
  for (const Match& match : matches) {
    for (size_t at = match.at; at < match.end(); ++at) {
      for (; at + 8 < match.end() && load_le<uint64_t>(&predicted[at]) == load_le<uint64_t>(&truth[at]);
           at += 8)
        gap += 8;
      if (predicted[at] == truth[at]) {
        ++gap;
        continue;
      }
      put_number(columns[kGaps], gap);
      differences.push_back(static_cast<uint8_t>(truth[at] - predicted[at]));
      replacements.push_back(truth[at]);
      gap = 0;
    }
  }
  if (columns[kGaps].empty()) return;
  Compressor compressor;
  const bool replaces = packed_size(compressor, replacements) < packed_size(compressor, differences);
  columns[kChanges] = std::move(replaces ? replacements : differences);
}

void decode_changes(std::span<const Match> matches, ColumnReaders& columns, MutableBytes output) {
  if (columns[kChanges].empty()) return;
  const bool replaces = columns[kChanges].number(kReplacements) == kReplacements;
  auto match = matches.begin();
  size_t offset = 0;
  for (const uint8_t change : columns[kChanges].take_rest()) {
    offset += columns[kGaps].number(output.size());
    for (; match != matches.end() && offset >= match->size; ++match) offset -= match->size;
    if (match == matches.end()) reject("changes a byte outside its matches");
    uint8_t& byte = output[match->at + offset++];
    byte = replaces ? change : static_cast<uint8_t>(byte + change);
  }
}

}  // namespace shoal::patch

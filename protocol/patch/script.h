// A segment's script: which parts of its output come from old bytes, and which belong to executables.
#pragma once

#include "protocol/patch/codec.h"
#include "protocol/patch/columns.h"

namespace shoal::patch {

inline constexpr size_t kMaxMatches = 400'000;
inline constexpr size_t kMaxZones = 65'536;

// Output bytes that mostly equal a run of old bytes. What no match covers is literal.
struct Match {
  uint64_t old_offset;
  uint32_t at;
  uint32_t size;

  uint32_t end() const { return at + size; }
};

// Output bytes that a new executable loads at `address`.
struct Zone {
  uint32_t at;
  uint32_t size;
  uint32_t relink;
  uint32_t address;
  bool is_code;

  uint32_t end() const { return at + size; }
};

// Both lists are ascending and disjoint.
struct Script {
  std::vector<Match> matches;
  std::vector<Zone> zones;
};

// A segment's columns after its literals, in the order in which it holds them.
enum Column : uint8_t {
  kZones,
  kLiteralSizes,
  kMatchSizes,
  kMoves,
  kOutcomes,
  kTargets,
  kGaps,
  kChanges,
  kColumns
};
using Columns = std::array<Bytes, kColumns>;
using ColumnReaders = std::array<Reader, kColumns>;
inline constexpr size_t kMaxColumnsSize = 12 * kMiB;

void write_script(const Script& script, Columns& columns);

struct ScriptLimits {
  size_t output_size;
  uint64_t old_size;
  size_t relinks;
};

// Replaces `script`. Throws `damaged` unless all of it lies within the limits.
void read_script(ColumnReaders& columns, const ScriptLimits& limits, Script& script);

// Calls visit(at, size) for each run of literals, in order.
template <typename Visit>
void for_each_literal_run(std::span<const Match> matches, size_t output_size, Visit visit) {
  size_t at = 0;
  for (const Match& match : matches) {
    if (match.at > at) visit(at, match.at - at);
    at = match.end();
  }
  if (output_size > at) visit(at, output_size - at);
}

// Copies each match's old bytes to its place in `output`, reading in ascending order and joining small
// reads. Appends the extents that it read, ascending and disjoint, to `sources` if given.
void copy_matches(std::span<const Match> matches, const Stream& old_bytes, MutableBytes output,
                  std::vector<Extent>* sources = nullptr);

}  // namespace shoal::patch

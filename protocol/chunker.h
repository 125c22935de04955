// Content-defined cutting (FastCDC). The cuts are part of the format: publishers and clients must agree.
#pragma once

#include "protocol/bytes.h"
#include "protocol/limits.h"

namespace shoal {

struct CutRule {
  size_t min_size;
  size_t normal_size;  // cuts are four times rarer before this size than after it
  size_t max_size;
  unsigned mask_bits;  // past normal_size, one position in 2^mask_bits is a cut
};

inline constexpr CutRule kChunkRule{16 * kKiB, 32 * kKiB, limits::kChunkSize, 13};
inline constexpr CutRule kPageRule{4 * kKiB, 8 * kKiB, 32 * kKiB, 11};

// The size of the first piece of `bytes`, which must hold rule.max_size bytes or all that remain. Pure.
size_t first_cut(ByteView bytes, const CutRule& rule = kChunkRule);

}  // namespace shoal

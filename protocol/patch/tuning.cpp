#include "protocol/patch/tuning.h"

namespace shoal::patch {
namespace {

constexpr Breadth kNarrow{
    .tolerated_changes = 8, .new_tracks = 2, .kept_tracks = 2, .recent_reach = 256, .nearby_reach = 0};
constexpr Breadth kMedium{
    .tolerated_changes = 3, .new_tracks = 5, .kept_tracks = 3, .recent_reach = 2048, .nearby_reach = 256};
constexpr Breadth kWide{
    .tolerated_changes = 0, .new_tracks = 12, .kept_tracks = 6, .recent_reach = 8192, .nearby_reach = 512};

}  // namespace

Tuning tuning_for(Effort effort, uint64_t wanted_size) {
  if (effort == Effort::fast)
    return {.max_samples = 8 * kMiB, .min_stride = 32, .breadth = kNarrow, .zstd_level = 3};
  if (effort == Effort::max)
    return {.max_samples = 128 * kMiB,
            .min_stride = 3,
            .breadth = kWide,
            .keeps_repeats_together = true,
            .zstd_level = 19};
  // A large patch gets less time for each byte, so that publishing stays within minutes.
  if (wanted_size > 512 * kMiB)
    return {.max_samples = 48 * kMiB, .min_stride = 16, .breadth = kNarrow, .zstd_level = 4};
  return {.max_samples = 64 * kMiB,
          .min_stride = 10,
          .breadth = kMedium,
          .keeps_repeats_together = true,
          .zstd_level = 18};
}

Tuning rough(Tuning tuning) {
  tuning.min_stride *= 2;
  tuning.breadth = kNarrow;
  return tuning;
}

}  // namespace shoal::patch

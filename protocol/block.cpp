#include "protocol/block.h"

#include "protocol/error.h"
#include "protocol/limits.h"
#include "protocol/release_key.h"

namespace shoal {

namespace {

// Whether a sample's bytes are so evenly spread that the block is almost surely compressed already.
// Asking costs a fiftieth of letting zstd find out.
bool looks_random(ByteView plain) {
  constexpr size_t kStride = 251;
  std::array<uint32_t, 256> counts{};
  for (size_t at = 0; at < plain.size(); at += kStride) ++counts[plain[at]];
  const uint64_t samples = plain.size() / kStride;
  uint64_t equal_pairs = 0;
  for (const uint64_t count : counts) equal_pairs += count * count - count;
  return samples >= 1024 && equal_pairs * 256 < samples * samples * 9 / 8;
}

}  // namespace

ByteView BlockEncoder::encode(ByteView plain, Effort effort) {
  const bool is_random = looks_random(plain);
  if (effort == Effort::fast && is_random) return plain;
  const int level = effort == Effort::max ? 19 : effort == Effort::fast ? 1 : is_random ? 4 : 10;
  frame_.clear();
  compressor_.compress(plain, level, frame_);
  return frame_.size() < plain.size() ? ByteView(frame_) : plain;
}

ByteView BlockDecoder::decode(ByteView stored, size_t plain_size) {
  if (stored.size() == plain_size) return stored;
  if (plain_.size() < plain_size) plain_.resize(plain_size);
  const MutableBytes plain(plain_.data(), plain_size);
  decompressor_.decompress(stored, plain);
  return plain;
}

void check_block(const Block& block) {
  const Extent& extent = block.stored.extent;
  if (extent.size == 0 || extent.size > block.plain_size + kSealOverhead ||
      block.plain_size > limits::kBlockSize || extent.end() > block.stored.object.size) {
    fail(ErrorCode::damaged, "the layout names a block that cannot be in object {}",
         block.stored.object.id.hex());
  }
}

}  // namespace shoal

#include "protocol/block.h"

#include "protocol/error.h"
#include "protocol/limits.h"

namespace shoal {

ByteView BlockEncoder::encode(ByteView plain, Effort effort) {
  const int level = effort == Effort::fast ? 1 : effort == Effort::normal ? 10 : 19;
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
  if (extent.size == 0 || extent.size > block.plain_size || block.plain_size > limits::kBlockSize ||
      extent.end() > block.stored.object.size) {
    fail(ErrorCode::damaged, "the layout names a block that cannot be in object {}",
         block.stored.object.id.hex());
  }
}

}  // namespace shoal

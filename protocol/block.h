// A block is up to 1 MiB of consecutive chunks or pages, stored as one zstd frame, or raw where that is
// no larger. Its two sizes tell which. A pack is an object of blocks, with nothing between them.
#pragma once

#include "protocol/compression.h"
#include "protocol/object.h"

namespace shoal {

struct Block {
  Part stored;
  uint32_t plain_size = 0;

  // Only a plain release can tell.
  bool is_raw() const { return stored.extent.size == plain_size; }
};

// One for each thread.
class BlockEncoder {
 public:
  // The bytes to store: `plain` itself, or a view of this object that lasts until the next call.
  ByteView encode(ByteView plain, Effort effort);

 private:
  Compressor compressor_;
  Bytes frame_;
};

// One for each thread.
class BlockDecoder {
 public:
  // The plain bytes: `stored` itself, or a view of this object that lasts until the next call.
  // Throws `damaged`. The caller still checks them by hash.
  ByteView decode(ByteView stored, size_t plain_size);

 private:
  Decompressor decompressor_;
  Bytes plain_;
};

// Throws `damaged` unless the block lies within its object and within the limits.
void check_block(const Block& block);

}  // namespace shoal

// Memory for parts on their way from a source to its caller.
#pragma once

#include <map>
#include <memory>

#include "protocol/bytes.h"

namespace shoal {

// Bytes that are not cleared first, since they are about to be overwritten.
class Buffer {
 public:
  Buffer() = default;
  // Has a little more room than `size`, so that it suits later parts too.
  explicit Buffer(size_t size);

  size_t capacity() const { return bytes_ ? capacity_ : 0; }
  MutableBytes first(size_t size) const { return {bytes_.get(), size}; }

 private:
  size_t capacity_ = 0;
  std::unique_ptr<uint8_t[]> bytes_;
};

// Keeps buffers for reuse, because fresh memory costs a page fault for every 4 KiB. One thread at a time.
class BufferPool {
 public:
  // Beyond this size, or one of its own choice, idle buffers are freed before a new one is made.
  explicit BufferPool(uint64_t max_size);

  Buffer take(size_t size);
  void give_back(Buffer buffer);

 private:
  const uint64_t max_size_;
  std::multimap<size_t, Buffer> idle_;
  size_t owned_ = 0;  // idle or lent
};

}  // namespace shoal

#pragma once

#include <algorithm>

#include "protocol/patch/bit_mask.h"
#include "protocol/patch/codec.h"

namespace shoal::patch {

// Serves the matcher's many small reads from a few large ones. Borrows the stream; one thread at a time.
class PageCache {
 public:
  static constexpr size_t kWindow = 2 * kMaskBits;

  PageCache(const Stream& bytes, uint64_t size)
      : bytes_(bytes),
        size_(size),
        pages_(std::min(kMaxPages, std::bit_ceil(size / kPageSize + 1)), UINT64_MAX),
        memory_(new uint8_t[pages_.size() * kSlotSize]) {}

  // kWindow bytes from `offset`, which lies within the stream; zeros stand for those past its end.
  // They are valid until the next call.
  const uint8_t* at(uint64_t offset) {
    const uint64_t page = offset / kPageSize;
    const size_t slot = page & (pages_.size() - 1);
    uint8_t* memory = &memory_[slot * kSlotSize];
    if (pages_[slot] != page) {
      const size_t size = std::min<uint64_t>(kSlotSize, size_ - page * kPageSize);
      bytes_.read(page * kPageSize, {memory, size});
      std::fill(memory + size, memory + kSlotSize, 0);
      pages_[slot] = page;
    }
    return memory + offset % kPageSize;
  }

 private:
  static constexpr size_t kPageSize = 2 * kKiB;
  static constexpr size_t kSlotSize = kPageSize + kWindow;
  static constexpr uint64_t kMaxPages = 16384;

  const Stream& bytes_;
  uint64_t size_;
  std::vector<uint64_t> pages_;
  std::unique_ptr<uint8_t[]> memory_;  // left unset, so that unused slots take no memory
};

}  // namespace shoal::patch

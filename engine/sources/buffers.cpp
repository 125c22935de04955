#include "engine/sources/buffers.h"

namespace shoal {
namespace {

constexpr uint64_t kPoolSize = 28 * kMiB;

size_t rounded_up(size_t size) {
  const size_t step = std::max<size_t>(std::bit_floor(size) / 8, 64);
  return (size + step - 1) / step * step;
}

}  // namespace

Buffer::Buffer(size_t size)
    : capacity_(rounded_up(size)), bytes_(std::make_unique_for_overwrite<uint8_t[]>(capacity_)) {}

BufferPool::BufferPool(uint64_t max_size) : max_size_(std::min(max_size, kPoolSize)) {}

Buffer BufferPool::take(size_t size) {
  const auto fit = idle_.lower_bound(size);
  if (fit != idle_.end() && fit->first <= 2 * rounded_up(size)) return std::move(idle_.extract(fit).mapped());
  while (!idle_.empty() && owned_ + size > max_size_) owned_ -= idle_.extract(idle_.begin()).key();
  Buffer buffer(size);
  owned_ += buffer.capacity();
  return buffer;
}

void BufferPool::give_back(Buffer buffer) {
  const size_t capacity = buffer.capacity();
  if (capacity > 0) idle_.emplace(capacity, std::move(buffer));
}

}  // namespace shoal

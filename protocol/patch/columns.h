// Patches keep like numbers together, in columns that are compressed apart.
#pragma once

#include <array>

#include "protocol/bytes.h"
#include "protocol/compression.h"

namespace shoal::patch {

// Throws `damaged`, saying that a patch `problem`.
[[noreturn]] void reject(std::string_view problem);

// Small magnitudes of either sign become small numbers.
constexpr uint64_t zigzag(uint64_t value) {
  return (value << 1U) ^ (0 - (value >> 63U));
}

constexpr uint64_t unzigzag(uint64_t value) {
  return (value >> 1U) ^ (0 - (value & 1U));
}

constexpr uint64_t sign_extend(uint32_t value) {
  return static_cast<uint64_t>(static_cast<int32_t>(value));
}

inline void put_number(Bytes& column, uint64_t value) {
  for (; value >= 0x80; value >>= 7U) column.push_back(static_cast<uint8_t>(value | 0x80U));
  column.push_back(static_cast<uint8_t>(value));
}

// Reads borrowed bytes from the front. Every call throws `damaged` rather than pass their end.
class Reader {
 public:
  explicit Reader(ByteView bytes = {}) : rest_(bytes) {}

  bool empty() const { return rest_.empty(); }

  ByteView take(uint64_t size) {
    if (size > rest_.size()) reject("is cut short");
    const ByteView taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }

  ByteView take_rest() { return take(rest_.size()); }
  uint8_t byte() { return take(1)[0]; }

  uint64_t number(uint64_t limit = UINT64_MAX) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const uint64_t next = byte();
      value |= (next & 0x7fU) << shift;
      if (next >= 0x80) continue;
      if (value <= limit) return value;
      break;
    }
    reject("holds a number out of range");
  }

  uint32_t number32(uint64_t limit = UINT32_MAX) { return static_cast<uint32_t>(number(limit)); }

 private:
  ByteView rest_;
};

// Appends compressed columns to a buffer. It keeps zstd's memory, so each thread owns one.
class ColumnWriter {
 public:
  explicit ColumnWriter(int level);
  void write(ByteView column, Bytes& out);

 private:
  std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> context_;
  int level_;
};

// A column as it lies in a patch, whose bytes it borrows.
struct PackedColumn {
  // Throws `damaged` if the column would unpack to more than `limit` bytes.
  static PackedColumn read(Reader& from, size_t limit);
  // `to` has `size` bytes.
  void unpack(Decompressor& decompressor, MutableBytes to) const;

  size_t size = 0;
  ByteView packed;
};

// Codes values that tend to lie near one of the last few, such as how far data has moved.
class RecentValues {
 public:
  static constexpr size_t kCount = 4;

  // Values must differ by less than 2^60.
  uint64_t encode(uint64_t value) {
    uint64_t code = UINT64_MAX;
    for (size_t i = 0; i < kCount; ++i) code = std::min(code, zigzag(value - values_[i]) * kCount + i);
    decode(code);
    return code;
  }

  uint64_t decode(uint64_t code) {
    const uint64_t value = values_[code % kCount] + unzigzag(code / kCount);
    // A value close to an earlier one takes its place, so that distant ones are remembered longer.
    for (size_t i = code / kCount < kClose ? code % kCount : kCount - 1; i > 0; --i)
      values_[i] = values_[i - 1];
    values_[0] = value;
    return value;
  }

 private:
  static constexpr uint64_t kClose = 4096;
  std::array<uint64_t, kCount> values_{};
};

}  // namespace shoal::patch

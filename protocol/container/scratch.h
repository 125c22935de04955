// Room for inflated streams, which may be far larger than memory.
#pragma once

#include "protocol/container/codec.h"
#include "protocol/patch/codec.h"

namespace shoal::container {

// Any thread may read what was appended, while one thread at a time makes the other calls. Any call may throw
// to cancel the work.
class Scratch : public patch::Stream {
 public:
  virtual uint64_t size() const = 0;
  virtual void append(ByteView bytes) = 0;
  virtual void clear() = 0;

  Push appender() {
    return [this](ByteView bytes) { append(bytes); };
  }
};

// The part of a stream from some offset on. Borrows the stream.
class Slice final : public patch::Stream {
 public:
  Slice(const patch::Stream& bytes, uint64_t start) : bytes_(bytes), start_(start) {}
  void read(uint64_t offset, MutableBytes to) const override { bytes_.read(start_ + offset, to); }

 private:
  const patch::Stream& bytes_;
  uint64_t start_;
};

// Borrows `bytes`.
inline Input input_from(const patch::Stream& bytes, Extent extent) {
  return {extent.size, [&bytes, at = extent.offset](MutableBytes to) mutable {
            bytes.read(at, to);
            at += to.size();
          }};
}

}  // namespace shoal::container

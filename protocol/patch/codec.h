// The binary patch codec: rebuilds the chunks that a new release adds from the bytes of an old one.
// It does no I/O and starts no threads. docs/patch-codec.md has the method and the byte format.
#pragma once

#include <functional>
#include <memory>

#include "protocol/bytes.h"
#include "protocol/compression.h"

namespace shoal::patch {

// The most that one segment decodes to.
inline constexpr size_t kMaxSegmentOutput = 16 * kMiB;

// A release's regular files, concatenated in path order.
class Stream {
 public:
  virtual ~Stream() = default;
  // Fills `to` or throws. Thread-safe, and costs about one system call.
  virtual void read(uint64_t offset, MutableBytes to) const = 0;
};

struct FileSpan {
  std::string_view path;
  Extent extent;
};

struct Release {
  const Stream& bytes;
  uint64_t size;
  std::span<const FileSpan> files;  // ascending; old bytes outside them are not searched
};

// A run of the new stream that equals a run of the old one.
struct Copy {
  uint64_t new_offset, old_offset, size;
};

// Runs `count` tasks and returns when all have ended. No two tasks run at once with the same `worker`,
// which is below Job::workers. It may throw to cancel.
using ParallelFor =
    std::function<void(size_t count, const std::function<void(size_t index, unsigned worker)>& task)>;

// Borrows everything that it names for the length of one call to encode().
struct Job {
  Release old_release, new_release;
  std::span<const Extent> wanted;   // one for each chunk, ascending in the new stream
  std::span<const Copy> unchanged;  // ascending in the new stream; only hints
  Effort effort;
  unsigned workers;
  ParallelFor parallel_for;
  uint64_t whole_patch_size = 0;  // of all wanted chunks, if this job has only some
};

struct Segment {
  size_t first_chunk, chunk_count;    // consecutive in Job::wanted
  std::vector<Extent> sources;        // ascending and disjoint: every old byte that decoding reads
  Bytes data;                         // from 1 byte to limits::kObjectSize
  std::vector<uint32_t> chunk_costs;  // roughly how many of those bytes each chunk takes
};

// Makes segments that cover Job::wanted exactly once, and returns the data that they all share, which may be
// empty. `emit` is called from any worker, in any order. The result does not depend on Job::workers.
// Its memory is an index of bounded size and a fixed amount for each worker.
// Whatever a stream, `emit` or `parallel_for` throws passes through; the segments so far are then useless.
Bytes encode(const Job& job, const std::function<void(Segment)>& emit);

// Decodes the segments of one patch in any order. It keeps its working memory, so each thread owns one.
class Decoder {
 public:
  // Keeps no reference to `shared`. Throws `damaged` if it cannot be decoded.
  Decoder(ByteView shared, uint64_t old_size);
  Decoder(Decoder&&) noexcept;
  Decoder& operator=(Decoder&&) noexcept;
  ~Decoder();

  // Fills `output`, which has the size of the segment's chunks together. Bad data throws `damaged` or gives
  // wrong bytes, and so do changed old bytes: the caller checks the output by hash. After a failure
  // `output` holds anything, and the decoder is ready for another segment.
  void decode(ByteView data, const Stream& old_bytes, MutableBytes output);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace shoal::patch

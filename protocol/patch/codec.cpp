#include "protocol/patch/codec.h"

#include <zstd.h>

#include <algorithm>

#include "protocol/error.h"

namespace shoal::patch {
namespace {

constexpr uint64_t kSegmentOutput = 8 * kMiB;
constexpr uint64_t kMargin = kMiB;
constexpr size_t kHeaderSize = 16;

// The old bytes around the place that the last unchanged run suggests.
Extent window_for(const Job& job, Extent span) {
  uint64_t center = span.offset;
  for (const Copy& copy : job.unchanged)
    if (copy.new_offset <= span.offset) center = copy.old_offset + (span.offset - copy.new_offset);
  const uint64_t begin = std::min(center - std::min(center, kMargin), job.old_release.size);
  return {begin, std::min(std::min(span.size, kSegmentOutput) + 2 * kMargin, job.old_release.size - begin)};
}

void fill(const Job& job, Segment& segment) {
  const auto chunks = job.wanted.subspan(segment.first_chunk, segment.chunk_count);
  Bytes plain;
  for (const Extent& chunk : chunks) {
    plain.resize(plain.size() + chunk.size);
    job.new_release.bytes.read(chunk.offset, MutableBytes(plain).last(chunk.size));
  }
  const Extent window = window_for(job, {chunks[0].offset, chunks.back().end() - chunks[0].offset});
  Bytes old(window.size);
  if (window.size != 0) {
    job.old_release.bytes.read(window.offset, old);
    segment.sources.push_back(window);
  }
  const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_windowLog, 25);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_enableLongDistanceMatching, 1);
  ZSTD_CCtx_refPrefix(context.get(), old.data(), old.size());
  Bytes& data = segment.data;
  data.resize(kHeaderSize + ZSTD_compressBound(plain.size()));
  store_le(data.data(), window.offset);
  store_le(&data[8], window.size);
  data.resize(kHeaderSize + ZSTD_compress2(context.get(), &data[kHeaderSize], data.size() - kHeaderSize,
                                           plain.data(), plain.size()));
}

}  // namespace

Bytes encode(const Job& job, const std::function<void(Segment)>& emit) {
  std::vector<Segment> segments;
  uint64_t size = kSegmentOutput;
  for (size_t i = 0; i < job.wanted.size(); ++i) {
    if (size + job.wanted[i].size > kSegmentOutput) {
      segments.push_back({i, 0});
      size = 0;
    }
    size += job.wanted[i].size;
    ++segments.back().chunk_count;
  }
  job.parallel_for(segments.size(), [&](size_t index, unsigned) {
    fill(job, segments[index]);
    emit(std::move(segments[index]));
  });
  return {};
}

struct Decoder::State {
  uint64_t old_size;
  Bytes old;
};

Decoder::Decoder(ByteView /*shared*/, uint64_t old_size) : state_(new State{old_size}) {}
Decoder::Decoder(Decoder&&) noexcept = default;
Decoder& Decoder::operator=(Decoder&&) noexcept = default;
Decoder::~Decoder() = default;

void Decoder::decode(ByteView data, const Stream& old_bytes, MutableBytes output) {
  if (data.size() < kHeaderSize) fail(ErrorCode::damaged, "a patch segment is cut short");
  const Extent window{load_le<uint64_t>(data.data()), load_le<uint64_t>(&data[8])};
  if (window.size > kMaxSegmentOutput || window.offset > state_->old_size || window.end() > state_->old_size)
    fail(ErrorCode::damaged, "a patch segment reads outside the old release");
  Bytes& old = state_->old;
  old.resize(window.size);
  if (window.size != 0) old_bytes.read(window.offset, old);
  const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  ZSTD_DCtx_refPrefix(context.get(), old.data(), old.size());
  data = data.subspan(kHeaderSize);
  if (ZSTD_decompressDCtx(context.get(), output.data(), output.size(), data.data(), data.size()) !=
      output.size())
    fail(ErrorCode::damaged, "a patch segment cannot be decoded");
}

}  // namespace shoal::patch

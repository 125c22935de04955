#include "protocol/compression.h"

#include <zstd.h>

#include "protocol/error.h"

namespace shoal {
namespace {

size_t compressed_size(size_t result) {
  if (ZSTD_isError(result) != 0) fail(ErrorCode::bug, "zstd cannot compress: {}", ZSTD_getErrorName(result));
  return result;
}

}  // namespace

Compressor::Compressor() : context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  if (!context_) throw std::bad_alloc();
}

void Compressor::compress(ByteView plain, int level, Bytes& out) {
  const size_t start = out.size();
  out.resize(start + ZSTD_compressBound(plain.size()));
  const size_t size =
      ZSTD_compressCCtx(context_.get(), &out[start], out.size() - start, plain.data(), plain.size(), level);
  out.resize(start + compressed_size(size));
}

Bytes Compressor::compress_against(ByteView base, ByteView plain) {
  ZSTD_CCtx* context = context_.get();
  const int window_bits = std::max(static_cast<int>(std::bit_width(base.size() + plain.size())), 10);
  ZSTD_CCtx_reset(context, ZSTD_reset_session_and_parameters);
  ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, 12);
  ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, window_bits);
  ZSTD_CCtx_setParameter(context, ZSTD_c_enableLongDistanceMatching, 1);
  ZSTD_CCtx_refPrefix(context, base.data(), base.size());
  Bytes frame(ZSTD_compressBound(plain.size()));
  frame.resize(
      compressed_size(ZSTD_compress2(context, frame.data(), frame.size(), plain.data(), plain.size())));
  return frame;
}

Decompressor::Decompressor() : context_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
  if (!context_) throw std::bad_alloc();
}

void Decompressor::decompress(ByteView frame, MutableBytes plain, ByteView base) {
  ZSTD_DCtx_refPrefix(context_.get(), base.data(), base.size());
  const size_t size =
      ZSTD_decompressDCtx(context_.get(), plain.data(), plain.size(), frame.data(), frame.size());
  if (ZSTD_isError(size) != 0)
    fail(ErrorCode::damaged, "not a whole zstd frame: {}", ZSTD_getErrorName(size));
  if (size != plain.size())
    fail(ErrorCode::damaged, "a zstd frame holds {} bytes, not {}", size, plain.size());
}

}  // namespace shoal

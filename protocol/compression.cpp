#include "protocol/compression.h"

#include <zstd.h>

#include "protocol/error.h"

namespace shoal {

Compressor::Compressor() : context_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  if (!context_) throw std::bad_alloc();
}

void Compressor::compress(ByteView plain, int level, Bytes& out) {
  const size_t start = out.size();
  out.resize(start + ZSTD_compressBound(plain.size()));
  const size_t size =
      ZSTD_compressCCtx(context_.get(), &out[start], out.size() - start, plain.data(), plain.size(), level);
  if (ZSTD_isError(size) != 0) fail(ErrorCode::bug, "zstd cannot compress: {}", ZSTD_getErrorName(size));
  out.resize(start + size);
}

Decompressor::Decompressor() : context_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
  if (!context_) throw std::bad_alloc();
}

void Decompressor::decompress(ByteView frame, MutableBytes plain) {
  const size_t size =
      ZSTD_decompressDCtx(context_.get(), plain.data(), plain.size(), frame.data(), frame.size());
  if (ZSTD_isError(size) != 0)
    fail(ErrorCode::damaged, "not a whole zstd frame: {}", ZSTD_getErrorName(size));
  if (size != plain.size())
    fail(ErrorCode::damaged, "a zstd frame holds {} bytes, not {}", size, plain.size());
}

}  // namespace shoal

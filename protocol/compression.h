// zstd frames. A codec keeps its working memory between calls, so each thread owns one.
#pragma once

#include <memory>

#include "protocol/bytes.h"

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace shoal {

// How much time a publisher spends to make downloads small.
enum class Effort { fast, normal, max };

class Compressor {
 public:
  Compressor();
  // Appends one frame of `plain` to `out`.
  void compress(ByteView plain, int level, Bytes& out);
  // One frame of `plain` that refers to `base` for all that they share.
  Bytes compress_against(ByteView base, ByteView plain);

 private:
  std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> context_;
};

class Decompressor {
 public:
  Decompressor();
  // Fills `plain` exactly, or throws `damaged` and leaves anything in it. Allocates nothing.
  void decompress(ByteView frame, MutableBytes plain, ByteView base = {});

 private:
  std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s*)> context_;
};

}  // namespace shoal

#include "protocol/patch/columns.h"

#include <zstd.h>

#include <algorithm>

#include "protocol/error.h"

namespace shoal::patch {

void reject(std::string_view problem) {
  fail(ErrorCode::damaged, "a patch {}; download its chunks instead", problem);
}

ColumnWriter::ColumnWriter(int level) : context_(ZSTD_createCCtx(), ZSTD_freeCCtx), level_(level) {
  if (!context_) throw std::bad_alloc();
}

void ColumnWriter::write(ByteView column, Bytes& out) {
  put_number(out, column.size());
  if (column.empty()) return;
  constexpr int kWindowLog = 25;
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, level_);
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_windowLog, kWindowLog);
  ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_contentSizeFlag, 0);
  Bytes frame(ZSTD_compressBound(column.size()));
  const size_t size =
      ZSTD_compress2(context_.get(), frame.data(), frame.size(), column.data(), column.size());
  if (ZSTD_isError(size) != 0) fail(ErrorCode::bug, "zstd cannot compress: {}", ZSTD_getErrorName(size));
  const ByteView packed = size < column.size() ? ByteView(frame).first(size) : column;
  put_number(out, packed.size());
  append(out, packed);
}

PackedColumn PackedColumn::read(Reader& from, size_t limit) {
  const size_t size = from.number(limit);
  return {size, size == 0 ? ByteView() : from.take(from.number(size))};
}

void PackedColumn::unpack(Decompressor& decompressor, MutableBytes to) const {
  if (packed.size() == size)
    std::copy(packed.begin(), packed.end(), to.begin());
  else
    decompressor.decompress(packed, to);
}

}  // namespace shoal::patch

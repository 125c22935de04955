// Raw deflate, as zlib makes it. A setting is the level plus 16 times the memory level.
#define ZLIB_CONST
#include <zlib.h>

#include <memory>

#include "protocol/container/codec.h"

namespace shoal::container {
namespace {

using Session = std::unique_ptr<z_stream, decltype(&deflateEnd)>;

void refill(z_stream& stream, Input& input, MutableBytes buffer) {
  if (stream.avail_in > 0) return;
  stream.next_in = buffer.data();
  stream.avail_in = static_cast<uInt>(input.read(buffer).size());
}

void give_room(z_stream& stream, MutableBytes buffer) {
  stream.next_out = buffer.data();
  stream.avail_out = static_cast<uInt>(buffer.size());
}

void require_started(int result) {
  if (result == Z_MEM_ERROR) throw std::bad_alloc();
  require_decodable(result == Z_OK);
}

class DeflateCodec final : public Codec {
 public:
  std::string name() const override { return std::string("deflate of zlib ") + zlibVersion(); }

  std::vector<uint64_t> settings(std::span<const uint8_t, kHeadSize>) const override {
    std::vector<uint64_t> settings;
    for (const uint64_t memory_level : {8U, 9U}) {
      for (const uint64_t level : {6U, 9U, 1U, 5U, 7U, 8U, 4U, 3U, 2U})
        settings.push_back(level + 16 * memory_level);
    }
    return settings;
  }

  Expense expense(uint64_t setting) const override {
    const uint64_t level = setting % 16;
    return {level <= 3 ? 70e6 : level <= 6 ? 30e6 : 12e6, kMiB};
  }

  void unpack(Input& stored, uint64_t plain_size, const Push& push) const override {
    z_stream stream{};
    require_started(inflateInit2(&stream, -MAX_WBITS));
    const Session session(&stream, inflateEnd);
    Bytes in(kCodecBufferSize);
    Bytes out(kCodecBufferSize);
    for (int result = Z_OK; result != Z_STREAM_END;) {
      refill(stream, stored, in);
      give_room(stream, out);
      result = inflate(&stream, Z_NO_FLUSH);
      const size_t made = out.size() - stream.avail_out;
      require_decodable((result == Z_OK || result == Z_STREAM_END) && made <= plain_size);
      plain_size -= made;
      push(ByteView(out).first(made));
    }
    require_decodable(plain_size == 0);
  }

  void pack(uint64_t setting, Input& plain, const Push& push) const override {
    z_stream stream{};
    require_started(deflateInit2(&stream, static_cast<int>(setting % 16), Z_DEFLATED, -MAX_WBITS,
                                 static_cast<int>(setting / 16 % 16), Z_DEFAULT_STRATEGY));
    const Session session(&stream, deflateEnd);
    Bytes in(kCodecBufferSize);
    Bytes out(kCodecBufferSize);
    for (bool is_last = false; !is_last;) {
      refill(stream, plain, in);
      is_last = stream.avail_in == 0;
      do {
        give_room(stream, out);
        deflate(&stream, is_last ? Z_FINISH : Z_NO_FLUSH);
        push(ByteView(out).first(out.size() - stream.avail_out));
      } while (stream.avail_out == 0);
    }
  }
};

}  // namespace

const Codec* deflate_codec() {
  static const DeflateCodec codec;
  return &codec;
}

}  // namespace shoal::container

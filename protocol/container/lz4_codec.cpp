// One LZ4 block, as liblz4 makes it. A setting is the level of LZ4HC, or 0 for the fast encoder.
#include <lz4.h>
#include <lz4hc.h>

#include "protocol/container/codec.h"

namespace shoal::container {
namespace {

// A block is held whole. Unity's have 128 KiB.
constexpr uint64_t kLargestBlock = 4 * kMiB;
// Compressing one cannot be cancelled.
constexpr uint64_t kLargestPacked = 512 * kKiB;

std::string read_block(Input& input) {
  require_decodable(input.left() <= LZ4_COMPRESSBOUND(kLargestBlock));
  std::string block(input.left(), '\0');
  input.read({reinterpret_cast<uint8_t*>(block.data()), block.size()});
  return block;
}

int size_of(const std::string& block) {
  return static_cast<int>(block.size());
}

class Lz4Codec final : public Codec {
 public:
  std::string name() const override { return std::string("LZ4 of liblz4 ") + LZ4_versionString(); }

  std::vector<uint64_t> settings(std::span<const uint8_t, kHeadSize>) const override {
    return {12, 0, 9, 11, 10, 8, 7, 6, 5, 4, 3};
  }

  Expense expense(uint64_t setting) const override {
    return {setting == 0 ? 500e6 : setting <= 9 ? 40e6 : 10e6, 3 * kLargestBlock};
  }

  void unpack(Input& stored, uint64_t plain_size, const Push& push) const override {
    require_decodable(plain_size <= kLargestBlock);
    const std::string in = read_block(stored);
    std::string out(plain_size, '\0');
    require_decodable(LZ4_decompress_safe(in.data(), out.data(), size_of(in), size_of(out)) == size_of(out));
    push(as_bytes(out));
  }

  void pack(uint64_t setting, Input& plain, const Push& push) const override {
    require_decodable(setting <= LZ4HC_CLEVEL_MAX && plain.left() <= kLargestPacked);
    const std::string in = read_block(plain);
    std::string out(static_cast<size_t>(LZ4_compressBound(size_of(in))), '\0');
    const int size = setting == 0 ? LZ4_compress_default(in.data(), out.data(), size_of(in), size_of(out))
                                  : LZ4_compress_HC(in.data(), out.data(), size_of(in), size_of(out),
                                                    static_cast<int>(setting));
    if (size <= 0) throw std::bad_alloc();
    push(as_bytes(out).first(static_cast<size_t>(size)));
  }
};

}  // namespace

const Codec* lz4_codec() {
  static const Lz4Codec codec;
  return &codec;
}

}  // namespace shoal::container

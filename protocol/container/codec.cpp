#include "protocol/container/codec.h"

#include <algorithm>
#include <array>

#include "protocol/error.h"

namespace shoal::container {
namespace {

// Stands for the bytes between streams, so that nothing else has to treat them apart.
class StoredCodec final : public Codec {
 public:
  std::string name() const override { return "stored"; }
  std::vector<uint64_t> settings(std::span<const uint8_t, kHeadSize>) const override { return {0}; }
  Expense expense(uint64_t) const override { return {1e9, 0}; }

  void unpack(Input& stored, uint64_t plain_size, const Push& push) const override {
    require_decodable(stored.left() == plain_size);
    stored.drain(push);
  }

  void pack(uint64_t, Input& plain, const Push& push) const override { plain.drain(push); }
};

}  // namespace

void Input::drain(const Push& push) {
  Bytes buffer(std::min<uint64_t>(left_, kCodecBufferSize));
  while (left_ > 0) push(read(buffer));
}

const Codec* find_codec(CodecId id) {
  static const StoredCodec stored;
  static const std::array<const Codec*, kCodecCount> codecs{&stored, deflate_codec(), lz4_codec(),
                                                            lzma_codec()};
  return static_cast<size_t>(id) < kCodecCount ? codecs[static_cast<size_t>(id)] : nullptr;
}

const Codec& require_codec(CodecId id) {
  const Codec* codec = find_codec(id);
  if (codec == nullptr) fail(ErrorCode::damaged, "this build lacks codec {}", static_cast<int>(id));
  return *codec;
}

void require_decodable(bool condition) {
  if (!condition) fail(ErrorCode::damaged, "a compressed stream is not what it is said to be");
}

}  // namespace shoal::container

// Five bytes of properties and an LZMA stream, as 7-Zip's C encoder makes it. A setting holds the properties
// in its low 40 bits, then 9 bits of "fast bytes", then a bit for an end marker.
#include <7zVersion.h>
#include <LzmaDec.h>
#include <LzmaEnc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <exception>
#include <memory>
#include <optional>

#include "protocol/container/codec.h"

namespace shoal::container {
namespace {

// Unity's has 512 KiB. The encoder takes twelve times as much memory.
constexpr uint32_t kLargestDictionary = 8 * kMiB;
constexpr unsigned kFastBytesShift = 40;
constexpr uint64_t kEndMarker = uint64_t{1} << 49;

const ISzAlloc kAllocator{[](ISzAllocPtr, size_t size) { return std::malloc(size); },
                          [](ISzAllocPtr, void* memory) { std::free(memory); }};

// Nothing for properties that would take too much memory.
std::optional<CLzmaProps> properties_of(uint64_t setting) {
  std::array<uint8_t, sizeof setting> bytes{};
  store_le(bytes.data(), setting);
  CLzmaProps properties{};
  if (LzmaProps_Decode(&properties, bytes.data(), LZMA_PROPS_SIZE) != SZ_OK ||
      properties.dicSize > kLargestDictionary || properties.lc + properties.lp > 4)
    return std::nullopt;
  return properties;
}

void require_ok(SRes result) {
  if (result == SZ_ERROR_MEM) throw std::bad_alloc();
  require_decodable(result == SZ_OK);
}

// The encoder's two streams. An exception must not cross its C frames, so it waits here.
struct Streams : ISeqInStream, ISeqOutStream {
  Streams(Input& plain, const Push& push)
      : ISeqInStream{read}, ISeqOutStream{write}, input(plain), output(push) {}

  template <typename Action>
  bool attempt(const Action& action) const {
    try {
      if (!failure) action();
    } catch (...) {
      failure = std::current_exception();
    }
    return !failure;
  }

  static SRes read(ISeqInStreamPtr base, void* to, size_t* size) {
    const auto& self = *static_cast<const Streams*>(base);
    const MutableBytes room(static_cast<uint8_t*>(to), std::min(*size, kCodecBufferSize));
    *size = 0;
    return self.attempt([&] { *size = self.input.read(room).size(); }) ? SZ_OK : SZ_ERROR_READ;
  }

  static size_t write(ISeqOutStreamPtr base, const void* from, size_t size) {
    const auto& self = *static_cast<const Streams*>(base);
    return self.attempt([&] { self.output({static_cast<const uint8_t*>(from), size}); }) ? size : 0;
  }

  Input& input;
  const Push& output;
  mutable std::exception_ptr failure;
};

class LzmaCodec final : public Codec {
 public:
  std::string name() const override { return "LZMA of 7-Zip " MY_VERSION_NUMBERS; }

  std::vector<uint64_t> settings(std::span<const uint8_t, kHeadSize> head) const override {
    const uint64_t properties = load_le<uint64_t>(head.data()) & ((uint64_t{1} << kFastBytesShift) - 1);
    std::vector<uint64_t> settings;
    for (const uint64_t fast_bytes : {64U, 32U}) {
      for (const uint64_t marker : {kEndMarker, uint64_t{0}})
        settings.push_back(properties | fast_bytes << kFastBytesShift | marker);
    }
    return settings;
  }

  Expense expense(uint64_t setting) const override {
    return {4.5e6, 12 * uint64_t{properties_of(setting).value_or(CLzmaProps{}).dicSize} + 2 * kMiB};
  }

  void unpack(Input& stored, uint64_t plain_size, const Push& push) const override {
    std::array<uint8_t, sizeof(uint64_t)> head{};
    require_decodable(stored.read(MutableBytes(head).first(LZMA_PROPS_SIZE)).size() == LZMA_PROPS_SIZE &&
                      properties_of(load_le<uint64_t>(head.data())));
    CLzmaDec decoder{};
    const auto release = [](CLzmaDec* used) { LzmaDec_Free(used, &kAllocator); };
    const std::unique_ptr<CLzmaDec, decltype(release)> session(&decoder, release);
    require_ok(LzmaDec_Allocate(&decoder, head.data(), LZMA_PROPS_SIZE, &kAllocator));
    LzmaDec_Init(&decoder);
    Bytes in(kCodecBufferSize);
    Bytes out(kCodecBufferSize);
    for (ByteView rest; plain_size > 0;) {
      if (rest.empty()) rest = stored.read(in);
      SizeT taken = rest.size();
      SizeT made = std::min<uint64_t>(out.size(), plain_size);
      ELzmaStatus status{};
      require_ok(
          LzmaDec_DecodeToBuf(&decoder, out.data(), &made, rest.data(), &taken, LZMA_FINISH_ANY, &status));
      require_decodable(made > 0 || taken > 0);
      rest = rest.subspan(taken);
      plain_size -= made;
      push(ByteView(out).first(made));
    }
  }

  void pack(uint64_t setting, Input& plain, const Push& push) const override {
    const std::optional<CLzmaProps> properties = properties_of(setting);
    require_decodable(properties.has_value());
    CLzmaEncProps options{};
    LzmaEncProps_Init(&options);
    options.dictSize = properties->dicSize;
    options.lc = properties->lc;
    options.lp = properties->lp;
    options.pb = properties->pb;
    options.algo = 1;
    options.btMode = 1;
    options.fb = static_cast<int>(setting >> kFastBytesShift & 511);
    options.writeEndMark = (setting & kEndMarker) != 0 ? 1 : 0;

    const auto release = [](CLzmaEnc* used) { LzmaEnc_Destroy(used, &kAllocator, &kAllocator); };
    const std::unique_ptr<CLzmaEnc, decltype(release)> encoder(LzmaEnc_Create(&kAllocator), release);
    if (!encoder) throw std::bad_alloc();
    require_ok(LzmaEnc_SetProps(encoder.get(), &options));
    std::array<uint8_t, sizeof setting> head{};
    store_le(head.data(), setting);
    push(ByteView(head).first(LZMA_PROPS_SIZE));
    const Streams streams(plain, push);
    const SRes result = LzmaEnc_Encode(encoder.get(), &streams, &streams, nullptr, &kAllocator, &kAllocator);
    if (streams.failure) std::rethrow_exception(streams.failure);
    require_ok(result);
  }
};

}  // namespace

const Codec* lzma_codec() {
  static const LzmaCodec codec;
  return &codec;
}

}  // namespace shoal::container

// Feeds the patch decoder changed copies of real patches. An input is the size of the shared data and of the
// output, two bytes each, then the shared data and a segment. Only `damaged` may be thrown.
#include "protocol/error.h"
#include "protocol/patch/script.h"
#include "tests/protocol/patch/patch_pair.h"
#include "tests/protocol/patch/sample_executables.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace shoal::testing {
namespace {

constexpr size_t kSizesSize = 4;
constexpr uint32_t kFunctions = 30;

PatchPair make_pair(ExecutableFormat format, uint32_t growth) {
  Bytes after = make_executable(format, kFunctions, growth);
  for (size_t i = 0; i < 20; ++i) after[1100 + i * i * 11] ^= 1U;
  return {{{"elf", make_executable(ExecutableFormat::elf, kFunctions, 0)},
           {"pe", make_executable(ExecutableFormat::pe, kFunctions, 1)}},
          {{format == ExecutableFormat::pe ? "pe" : "elf", after}}};
}

const std::vector<PatchPair>& pairs() {
  static const std::vector<PatchPair> made{make_pair(ExecutableFormat::elf, 9),
                                           make_pair(ExecutableFormat::pe, 40)};
  return made;
}

// Stores each column uncompressed, so that mutations reach the codec rather than zstd.
Bytes with_plain_columns(ByteView data) {
  Bytes plain;
  Decompressor decompressor;
  for (patch::Reader reader(data); !reader.empty();) {
    const auto packed = patch::PackedColumn::read(reader, patch::kMaxSegmentOutput);
    Bytes column(packed.size);
    packed.unpack(decompressor, column);
    patch::put_number(plain, column.size());
    if (!column.empty()) patch::put_number(plain, column.size());
    append(plain, column);
  }
  return plain;
}

Bytes input_of(const PatchPair& pair) {
  const Bytes shared = with_plain_columns(pair.shared);
  Bytes input(kSizesSize);
  store_le(input.data(), static_cast<uint16_t>(shared.size()));
  store_le(&input[2], static_cast<uint16_t>(pair.new_bytes.size()));
  append(input, shared);
  append(input, with_plain_columns(pair.segments.at(0).data));
  return input;
}

void decode(ByteView input) {
  const Bytes& old_bytes = pairs()[0].old_bytes;
  const ByteView rest = input.subspan(kSizesSize);
  const Bytes shared = to_bytes(rest.first(std::min<size_t>(load_le<uint16_t>(input.data()), rest.size())));
  Bytes output(load_le<uint16_t>(&input[2]));
  try {
    patch::Decoder(shared, old_bytes.size())
        .decode(rest.subspan(shared.size()), MemoryStream(old_bytes), output);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::damaged) throw;
  }
}

}  // namespace
}  // namespace shoal::testing

// Starts again from a real patch now and then, so the fuzzer needs no stored corpus.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  using namespace shoal::testing;
  if (seed % 64 < pairs().size()) {
    const shoal::Bytes input = input_of(pairs()[seed % 64]);
    size = std::min(input.size(), max_size);
    std::memcpy(data, input.data(), size);
  }
  return LLVMFuzzerMutate(data, size, max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size >= shoal::testing::kSizesSize) shoal::testing::decode({data, size});
  return 0;
}

#include "protocol/patch/script.h"
#include "tests/protocol/patch/patch_pair.h"
#include "tests/protocol/patch/sample_executables.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

PatchPair small_patch() {
  Bytes after = make_executable(ExecutableFormat::elf, 60, 9);
  for (size_t i = 0; i < 30; ++i) after[1100 + i * i * 11] ^= 1U;
  return {{{"a", make_executable(ExecutableFormat::elf, 60, 0)}}, {{"a", after}}};
}

// A segment with no literals and this script.
Bytes segment_of(const patch::Script& script) {
  patch::Columns columns;
  patch::write_script(script, columns);
  patch::ColumnWriter writer(1);
  Bytes data;
  writer.write({}, data);
  for (const Bytes& column : columns) writer.write(column, data);
  return data;
}

TEST_CASE("a patch with any byte changed decodes to something or is called damaged") {
  PatchPair pair = small_patch();
  patch::Segment& segment = pair.segments.at(0);
  Bytes output = pair.expected_output(segment);
  size_t refused = 0;
  for (uint8_t& byte : GENERATE(true, false) ? pair.shared : segment.data) {
    for (const unsigned flip : {0x01U, 0x80U, 0xffU}) {
      byte ^= static_cast<uint8_t>(flip);
      const auto error = error_of([&] {
        patch::Decoder(pair.shared, pair.old_bytes.size())
            .decode(segment.data, MemoryStream(pair.old_bytes), output);
      });
      REQUIRE(error.value_or(ErrorCode::damaged) == ErrorCode::damaged);
      refused += error ? 1U : 0U;
      byte ^= static_cast<uint8_t>(flip);
    }
  }
  CHECK(refused > 0);
}

TEST_CASE("a segment of the wrong length or output size is damaged, and the decoder goes on") {
  const PatchPair pair = small_patch();
  const Bytes& data = pair.segments.at(0).data;
  const MemoryStream old_bytes(pair.old_bytes);
  patch::Decoder decoder(pair.shared, pair.old_bytes.size());
  Bytes output(pair.new_bytes.size());
  for (size_t size = 0; size < data.size(); ++size)
    REQUIRE(error_of([&] { decoder.decode(ByteView(data).first(size), old_bytes, output); }) ==
            ErrorCode::damaged);
  CHECK(error_of([&] { decoder.decode(data, old_bytes, MutableBytes(output).subspan(1)); }) ==
        ErrorCode::damaged);
  decoder.decode(data, old_bytes, output);
  CHECK((output == pair.new_bytes));
}

TEST_CASE("changed old bytes give wrong output or an error, from the same sources") {
  const PatchPair pair = small_patch();
  const patch::Segment& segment = pair.segments.at(0);
  const size_t size = pair.old_bytes.size();
  const Bytes other = GENERATE_COPY(Bytes(size), Bytes(size, 0xe8), random_bytes(size, 1));
  Bytes output(pair.new_bytes.size());
  const auto error = error_of([&] {
    patch::Decoder(pair.shared, size).decode(segment.data, MemoryStream(other, segment.sources), output);
  });
  CHECK((error == ErrorCode::damaged || (!error && output != pair.new_bytes)));
}

TEST_CASE("a script that leaves the old release, the output or the relinks is damaged") {
  const Bytes old_bytes = random_bytes(100, 1);
  Bytes output(50);
  const auto error_from = [&](const patch::Script& script) {
    return error_of(
        [&] { patch::Decoder({}, 100).decode(segment_of(script), MemoryStream(old_bytes), output); });
  };
  CHECK_FALSE(error_from({{{50, 0, 50}}}));
  CHECK(error_from({{{51, 0, 50}}}) == ErrorCode::damaged);
  CHECK(error_from({{{UINT64_MAX, 0, 50}}}) == ErrorCode::damaged);
  CHECK(error_from({{{0, 1, 50}}}) == ErrorCode::damaged);
  CHECK(error_from({{{0, 0, 50}}, {{.size = 50}}}) == ErrorCode::damaged);
}

}  // namespace
}  // namespace shoal::testing

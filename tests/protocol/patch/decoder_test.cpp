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

Bytes from_hex(const std::string& hex) {
  Bytes bytes;
  for (size_t at = 0; at < hex.size(); at += 2)
    bytes.push_back(static_cast<uint8_t>(std::stoul(hex.substr(at, 2), nullptr, 16)));
  return bytes;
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

TEST_CASE("the format's worked example decodes") {
  const Bytes data{1, 1, '!', 0, 1, 1, 0, 1, 1, 11, 1, 1, 0, 0, 0, 1, 1, 0, 2, 2, 0, 2};
  Bytes output(12);
  patch::Decoder({}, 11).decode(data, MemoryStream(as_bytes("hello world")), output);
  CHECK(as_text(output) == "jello world!");
}

// The rules for pointers and their coding are part of the format, on every processor.
TEST_CASE("stored patches of executables still decode") {
  const auto [format, shared, data] = GENERATE(table<ExecutableFormat, std::string, std::string>({
      {ExecutableFormat::pe,
       "232301f0a101808080020001028008802d80400000f00180a00101f0a1018080800200010204048041801e02024848",
       "12129090909090909090909090909090909190900d0d8008922d01804000f00100ee3203030009090606c009801eb00f0303"
       "004444040400c03ba3002424d002072bc7050a20364362788e01a401ba01d001e601fc019202a802be02d402ea0280031717"
       "00121212ff01ff01ff01ffff0101ff0101ff01ff01ff01"},
      {ExecutableFormat::elf,
       "2b2b01f0a10180808002808080fe0f00028008802d80400000f00180a00101f0a10180808002808080fe0f00020404804180"
       "1e02024848",
       "12129090909090909090909090909090909190900d0d8008922d01804000f00100ee3203030009090606c009801eb00f0303"
       "004444040400c03ba3002323a00137f3060a20364362788e01a401ba01d001e601fc019202a802be02d402ea028003161600"
       "1212ff01ff01ff01ffff0101ff0101ff01ff01ff01"},
  }));
  const Bytes before = make_executable(format, 30, 0);
  Bytes after = make_executable(format, 30, 9);
  for (size_t i = 0; i < 20; ++i) after[1100 + i * i * 11] ^= 1U;
  Bytes output(after.size());
  patch::Decoder(from_hex(shared), before.size()).decode(from_hex(data), MemoryStream(before), output);
  CHECK((output == after));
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

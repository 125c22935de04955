// The parsers and codecs of containers.
#include "protocol/hash.h"
#include "tests/protocol/container/sample_containers.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

bool is_malformed(std::string_view file) {
  return !container::find_streams(file.size(), reader_of(file));
}

// The plain bytes of all its streams, end to end.
std::string contents_of(std::string_view file) {
  std::string plain;
  for (const auto& [codec, stored, plain_size, name] :
       container::find_streams(file.size(), reader_of(file)).value_or(std::vector<container::PackedStream>()))
    plain += unpacked(codec.value_or(CodecId::stored), file.substr(stored.offset, stored.size), plain_size);
  return plain;
}

TEST_CASE("containers: every layout of a bundle gives its blocks and its engine's version") {
  const std::string plain = prose(10'000, 1);
  const BundleStyle style{
      .block_size = 4096, .format = GENERATE(6U, 8U), .flags = GENERATE(0x40U, 0x43U, 0xc3U, 0x243U, 0x2c0U)};
  const std::string bundle = make_bundle(plain, style);
  CHECK((contents_of(bundle) == plain));
  CHECK(container::unity_version_of(bundle.size(), reader_of(bundle)) == style.version);
}

TEST_CASE("containers: a stripped bundle and other files have no engine version") {
  const std::string file = GENERATE(make_bundle("text", {.version = "0.0.0"}), prose(500, 1), std::string());
  CHECK(container::unity_version_of(file.size(), reader_of(file)).empty());
}

TEST_CASE("containers: zip and zip64 archives give their entries") {
  const std::string zip =
      make_zip({{"a", prose(900, 1)}, {"b/c", prose(70'000, 2)}}, {.is_zip64 = GENERATE(false, true)});
  CHECK((contents_of(zip) == prose(900, 1) + prose(70'000, 2)));
}

TEST_CASE("containers: overlaps and sizes that leave the file are malformed") {
  std::string zip = make_zip({{"a", prose(900, 1)}, {"b", prose(900, 2)}});
  std::string bundle = make_bundle(prose(900, 1), {.flags = 0x40});
  REQUIRE(!is_malformed(zip));
  REQUIRE(!is_malformed(bundle));
  const size_t second = zip.rfind("PK\1\2");
  SECTION("two entries in one place") {
    CHECK(is_malformed(zip.replace(second + 42, 4, little(0, 4))));
  }
  SECTION("an entry that runs into the directory") {
    CHECK(is_malformed(zip.replace(second + 20, 4, little(5000, 4))));
  }
  SECTION("more entries than the directory holds") {
    CHECK(is_malformed(zip.replace(zip.size() - 12, 2, little(60'000, 2))));
  }
  SECTION("a block that runs past the end") {
    CHECK(is_malformed(bundle.replace(64 + 24, 4, big(5000, 4))));
  }
  SECTION("more blocks than the table holds") {
    CHECK(is_malformed(bundle.replace(64 + 16, 4, big(UINT32_MAX, 4))));
  }
}

TEST_CASE("containers: no changed byte or cut makes a parser or a codec misbehave") {
  const std::map<std::string, std::string> entries{{"a", prose(90, 1)}, {"b", prose(60, 2)}};
  for (const std::string& file : {make_zip(entries), make_zip(entries, {.is_zip64 = true}),
                                  make_bundle(prose(200, 3), {.block_size = 128}),
                                  make_bundle(prose(200, 3), {.block_size = 128, .flags = 0xc0})}) {
    for (size_t at = 0; at < file.size(); ++at) {
      REQUIRE(is_parsed_safely(file.substr(0, at)));
      for (const char byte : {'\0', '\x7f', '\xff'})
        REQUIRE(is_parsed_safely(std::string(file).replace(at, 1, 1, byte)));
    }
  }
}

TEST_CASE("containers: a codec refuses a stream that is not of its stated size") {
  const auto [codec, setting] = GENERATE(table<CodecId, uint64_t>(
      {{CodecId::deflate, kZlibDefault}, {CodecId::lz4, kUnityLz4}, {CodecId::lzma, kUnityLzma}}));
  if (container::find_codec(codec) == nullptr) return;
  const CodecId id = codec;
  const std::string plain = prose(100'000, 1);
  const std::string stored = packed(id, setting, plain);
  CHECK((unpacked(id, stored, plain.size()) == plain));
  CHECK(error_of([&] { unpacked(id, stored, kGiB); }) == ErrorCode::damaged);
  CHECK(error_of([&] { unpacked(id, stored.substr(0, 500), plain.size()); }) == ErrorCode::damaged);
}

TEST_CASE("containers: an LZ4 block that would hold up a cancel is not compressed") {
  CHECK(error_of([] { packed(CodecId::lz4, kUnityLz4, std::string(kMiB, 'a')); }) == ErrorCode::damaged);
}

// The hash is from 7-Zip 26.02, which gives Unity's bytes. A version that changes it has to be checked anew.
TEST_CASE("containers: the LZMA encoder is still the one that Unity's bundles need") {
  if (container::find_codec(CodecId::lzma) == nullptr) return;
  CHECK(sha256(as_bytes(packed(CodecId::lzma, kUnityLzma, prose(600'000, 1)))).hex() ==
        "a8e042e8cc2973e93ff654c6f7f23c3ae13b07db18abea3de215505971253dde");
}

}  // namespace
}  // namespace shoal::testing

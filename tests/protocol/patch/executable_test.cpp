#include "protocol/patch/executable.h"

#include "tests/protocol/patch/patch_pair.h"
#include "tests/protocol/patch/sample_executables.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

std::optional<patch::Executable> parse(const Bytes& file) {
  return patch::parse_executable(MemoryStream(file), {0, file.size()});
}

Bytes without_magic(Bytes file) {
  file[0] = 0;
  return file;
}

TEST_CASE("an executable's sections are read from its headers") {
  const Bytes file = make_executable(GENERATE(ExecutableFormat::pe, ExecutableFormat::elf), 100, 0);
  const std::vector<patch::Section> sections = parse(file).value_or(patch::Executable()).sections;
  REQUIRE(sections.size() == 2);
  CHECK(sections[0].content == patch::Content::code);
  CHECK(sections[0].address == sample_executable::kCodeAddress);
  CHECK(sections[1].content == patch::Content::data);
  CHECK(sections[1].extent == Extent{file.size() - 800, 800});
  CHECK_FALSE(parse(without_magic(file)));
  CHECK_FALSE(parse(Bytes(file.begin(), file.begin() + 100)));
}

TEST_CASE("predicting pointers shrinks the patch of an executable, even a renamed one") {
  const auto format = GENERATE(ExecutableFormat::pe, ExecutableFormat::elf);
  const Bytes before = make_executable(format, 1000, 0);
  const Bytes after = make_executable(format, 1000, 48);
  const PatchPair predicted({{"decoy", make_executable(format, 30, 5)}, {"game-1", before}},
                            {{"game-2", after}});
  const PatchPair plain({{"game", without_magic(before)}}, {{"game", without_magic(after)}});
  CHECK(predicted.round_trips());
  CHECK(plain.round_trips());
  CHECK(plain.shared.empty());
  CHECK(predicted.size() * 10 < plain.size());
}

TEST_CASE("executables with false headers and stray pointers still round-trip") {
  const auto format = GENERATE(ExecutableFormat::pe, ExecutableFormat::elf);
  std::mt19937 random(GENERATE(range(0U, 100U)));
  const auto spoil = [&](Bytes file) {
    for (int i = 0; i < 6; ++i) file[random() % 420] = static_cast<uint8_t>(i % 2 == 0 ? random() : 0xff);
    for (int i = 0; i < 200; ++i)
      file[1024 + random() % (file.size() - 1024)] = static_cast<uint8_t>(random());
    return file;
  };
  const Bytes before = spoil(make_executable(format, 60, 0));
  const PatchFiles after{{"a", spoil(make_executable(format, 60, 7))},
                         {"b", spoil(make_executable(format, 70, 32))}};
  CHECK(PatchPair({{"a", before}}, after).round_trips());
}

}  // namespace
}  // namespace shoal::testing

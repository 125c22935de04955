// Updates through patches, and what a client does when one lets it down.
#include "protocol/patch/codec.h"
#include "tests/support/player.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

using Catch::Contains;

// Changes every chunk and few bytes, so that a patch is tiny and the packs are not.
Item peppered(std::string content, size_t first) {
  for (size_t at = first; at < content.size(); at += 8 * kKiB) content[at] ^= 1;
  return file(std::move(content));
}

// An install that is one patch of several segments behind. Made once, since it has to be big.
struct BigPatch {
  static constexpr uint64_t kFileSize = patch::kMaxSegmentOutput / 4;

  BigPatch() {
    Tree first;
    for (uint64_t i = 0; i < 6; ++i) {
      const std::string name = fmt::format("part{}", i);
      first[name] = file(noise(kFileSize, i));
      second[name] = peppered(first[name].content, 0);
    }
    Game game;
    game.install_and_publish(first, second);
    header = game.studio.newest_patch();
    image = game.disk.image();
  }

  uint64_t output_size(const PatchSegment& segment) const {
    uint64_t size = 0;
    for (uint32_t i = segment.output.first; i < segment.output.end(); ++i) size += header.new_chunk_sizes[i];
    return size;
  }

  Tree second;
  PatchHeader header;
  DiskImage image;
};

struct OnePatchBehind : Game {
  OnePatchBehind() {
    REQUIRE(big.header.segments.size() >= 2);
    disk.image() = big.image;
  }

  static const BigPatch& big_patch() {
    static const BigPatch made;
    return made;
  }

  uint64_t bytes_to_update() {
    const uint64_t bytes = player.update().bytes_from_origin;
    CHECK(difference(player.tree(), big.second) == kNothing);
    return bytes;
  }

  const BigPatch& big = big_patch();
  const PatchSegment& last = big.header.segments.back();
  // Covers the patch and all metadata.
  uint64_t slack = 300 * kKiB;
};

TEST_CASE_METHOD(OnePatchBehind, "a segment that cannot be used falls back to packs alone") {
  const auto object = disk.open(object_file(last.data[0].part.object), OpenMode::write, Permissions::plain);
  uint64_t lost = big.output_size(last);
  SECTION("none") {
    lost = 0;
  }
  SECTION("one that is missing") {
    object->resize(last.data[0].part.extent.offset);
  }
  SECTION("one that is corrupt") {
    object->write(last.data[0].part.extent.end() - 8, as_bytes("corrupt!"));
  }
  SECTION("one whose old bytes changed") {
    const Path path = player.paths.game("part5");
    const int64_t modified = disk.info(path).modified_ns;
    const auto old_file = disk.open(path, OpenMode::write, Permissions::plain);
    old_file->write(BigPatch::kFileSize - 100, as_bytes("changed"));
    // Bytes that rot keep their time.
    if (GENERATE(false, true)) old_file->set_modified(modified);
  }
  const uint64_t bytes = bytes_to_update();
  CHECK(bytes <= lost + slack);
}

TEST_CASE_METHOD(OnePatchBehind, "an interrupted patch goes on with the segments that are left") {
  size_t segments_read = 0;
  disk.before_operation = [&](const Operation& operation) {
    if (operation.name == "read" && operation.path == object_file(last.data[0].part.object)) ++segments_read;
    if (segments_read == 2) player.context.cancel_requested = true;
  };
  REQUIRE(error_of([&] { player.update(); }) == ErrorCode::cancelled);
  player.context.cancel_requested = false;
  disk.before_operation = nullptr;

  // Were the first segment needed again, it would now have to come from the packs.
  const Part& first = big.header.segments.front().data[0].part;
  disk.open(object_file(first.object), OpenMode::write, Permissions::plain)
      ->write(first.extent.offset, Bytes(first.extent.size));
  CHECK(bytes_to_update() <= slack);
  CHECK_THAT(player.log, !Contains("refused"));
}

TEST_CASE_METHOD(Game, "a signed patch that contradicts its release still ends exact") {
  // Files of one size and one chunk, so that a patch can confuse them and still add up.
  const auto part = [](uint64_t seed) { return noise(12 * kKiB, seed); };
  const Tree first{{"a", file(part(1))}, {"b", file(part(2))}, {"c", file(part(3))}, {"d", file(part(4))}};
  const Tree second{
      {"a", file(part(1))}, {"b", peppered(part(2), 0)}, {"c", file(part(3))}, {"d", peppered(part(4), 0)}};
  install_and_publish(first, second);
  PatchHeader header = studio.newest_patch();
  REQUIRE(header.runs.size() == 4);
  SECTION("it swaps old chunks") {
    std::swap(header.runs[0], header.runs[2]);
  }
  SECTION("it swaps new chunks") {
    std::swap(header.runs[1], header.runs[3]);
  }
  SECTION("it says that a changed file is unchanged") {
    header.runs[1].first = 1;
  }
  SECTION("it says that no file has changed") {
    header.runs = {{0, 4}};
  }
  SECTION("it has too few chunks") {
    header.runs.pop_back();
  }
  SECTION("it names other output") {
    header.segments.front().output_id = {};
  }
  SECTION("it hides its sources") {
    header.segments.front().sources.clear();
  }
  SECTION("it has another list of files") {
    header.entry_list_delta = {1, 2, 3};
  }
  studio.replace_newest_patch(header);
  player.update();
  CHECK(difference(player.tree(), second) == kNothing);
  CHECK(verify(player.context, player.paths.root).is_whole());
  player.go_offline();
  player.rollback();
  CHECK(difference(player.tree(), first) == kNothing);
}

TEST_CASE_METHOD(Game, "three releases behind, a player downloads no more than the three patches") {
  Tree tree{{"code", file(noise(kMiB, 1))}, {"data", file(noise(kMiB, 2))}};
  const Tree first = tree;
  studio.publish("1", tree);
  player.install();
  Player punctual(disk);
  punctual.paths = InstallPaths("/punctual");
  punctual.install();
  uint64_t patches = 0;
  for (const size_t version : {2U, 3U, 4U}) {
    tree["code"] = peppered(tree["code"].content, version * 100);
    if (version == 3) tree["data"] = peppered(tree["data"].content, 0);
    studio.publish(std::to_string(version), tree);
    patches += punctual.update().bytes_from_origin;
  }
  CHECK(patches < kMiB / 20);
  CHECK(player.update().bytes_from_origin <= patches);
  CHECK(difference(player.tree(), tree) == kNothing);
  player.go_offline();
  player.rollback();
  CHECK(difference(player.tree(), first) == kNothing);
}

}  // namespace
}  // namespace shoal::testing

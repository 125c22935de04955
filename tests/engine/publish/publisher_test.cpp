#include <set>

#include "tests/support/faults.h"
#include "tests/support/player.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

using Catch::Contains;

Tree build_of(const std::string& version) {
  return {{"bin/game", program(flipped(noise(5000, 1), {std::stoul(version)}))},
          {"notes", file("version " + version)},
          {"run", link_to("bin/game")}};
}

// The version that a new player gets, whole, or nothing if the repository offers none.
std::string installed_version(const DiskImage& image) {
  MemoryFileSystem fs({}, image);
  Player player(fs);
  std::string version;
  if (const auto error = error_of([&] { version = player.install().version; })) {
    REQUIRE((error == ErrorCode::unavailable || error == ErrorCode::no_release));
    REQUIRE_FALSE(fs.info(Path(kRepository) / channel_path(kDefaultChannel)).exists());
    return {};
  }
  REQUIRE(difference(player.tree(), build_of(version)) == kNothing);
  return version;
}

// Checks the patch too, if a player has the version before.
void require_durably_offered(DiskImage image, const std::string& version) {
  INFO("after a success and a power cut");
  image.cut_power();
  MemoryFileSystem fs({}, image);
  Player player(fs);
  REQUIRE(player.install().version == version);
  REQUIRE(difference(player.tree(), build_of(version)) == kNothing);
  REQUIRE_THAT(player.log, !Contains("refused"));
  remove_tree(fs, player.paths.root);
  REQUIRE(installed_version(fs.image()) == version);
}

void check_every_fault(MemoryFileSystem& disk, const std::string& before, const std::string& version) {
  Studio(disk).write_build(build_of(version));
  disk.image().sync_all();
  const auto publish = [&](FileSystem& fs) { Studio(fs).publish_build(version); };
  std::set<uint64_t> checked;
  for (const Fault fault : kAllFaults) {
    const size_t points = for_each_fault(fault, disk, publish, [&](const Aftermath& aftermath) {
      INFO(aftermath.point);
      if (aftermath.succeeded) require_durably_offered(aftermath.image, version);
      if (aftermath.error && fault != Fault::error) REQUIRE(aftermath.error->code() == ErrorCode::disk);
      if (!checked.insert(aftermath.image.history()).second) return;
      MemoryFileSystem fs({}, aftermath.image);
      remove_tree(fs, "/games");
      const std::string offered = installed_version(fs.image());
      REQUIRE((offered == before || offered == version));

      INFO("after a retry");
      MemoryFileSystem retried({}, aftermath.image);
      publish(retried);
      require_durably_offered(retried.image(), version);
    });
    CHECK(points > 10);
  }
}

TEST_CASE("a first publish survives every fault", "[crash]") {
  MemoryFileSystem disk;
  check_every_fault(disk, "", "1");
}

TEST_CASE("a publish with a patch survives every fault", "[crash]") {
  MemoryFileSystem disk;
  Studio(disk).publish("1", build_of("1"));
  Player(disk).install();
  MemoryFileSystem trial({}, disk.image());
  REQUIRE(Studio(trial).publish("2", build_of("2")).update.value().patches == 1);
  check_every_fault(disk, "1", "2");
}

struct PublishedOnce {
  PublishedOnce() {
    studio.publish("1", build_of("1"));
    studio.write_build(build_of("2"));
  }

  // Requires that publishing fails as bad input and changes nothing.
  std::string refusal(const std::string& version = "2") {
    const Tree before = read_tree(disk, kRepository);
    const auto error = catch_error(ErrorCode::usage, [&] { studio.publish_build(version); });
    CHECK(difference(read_tree(disk, kRepository), before) == kNothing);
    return error ? error->what() : "(published)";
  }

  MemoryFileSystem disk;
  Studio studio{disk};
};

TEST_CASE_METHOD(PublishedOnce,
                 "a build that cannot be published is named, and the repository is untouched") {
  SECTION("a file that cannot be read") {
    const std::string_view call = GENERATE("open", "read");
    disk.before_operation = [&](const Operation& operation) {
      if (operation.name == call && operation.path == "/build/notes")
        fail(ErrorCode::disk, "cannot read /build/notes");
    };
    CHECK_THAT(refusal(), Contains("/build/notes"));
  }
  SECTION("a file that changes while it is read") {
    const auto [size, reads_before] = GENERATE(table<size_t, int>({{10, 0}, {5 * kMiB, 1}}));
    write_tree(disk, kBuild, {{"archive", file(noise(size, 2))}});
    disk.before_operation = [&, left = reads_before](const Operation& operation) mutable {
      if (operation.name == "read" && operation.path == "/build/archive" && left-- == 0)
        disk.open(operation.path, OpenMode::write, Permissions::plain)->write(0, as_bytes("other"));
    };
    CHECK_THAT(refusal(), Contains("/build/archive changed"));
  }
  SECTION("a device") {
    disk.make_device("/build/bin/pipe");
    CHECK_THAT(refusal(), Contains("bin/pipe"));
  }
  SECTION("a link that leaves the tree") {
    write_tree(disk, kBuild, {{"bin/out", link_to("../../repo")}});
    CHECK_THAT(refusal(), Contains("bin/out"));
  }
  SECTION("the signing key") {
    write_tree(disk, kBuild, {{"forgotten.pem", file(studio_key().pem())}});
    CHECK_THAT(refusal(), Contains("forgotten.pem"));
  }
  SECTION("other content under a version that exists") {
    CHECK_THAT(refusal("1"), Contains("version 1"));
  }
}

TEST_CASE_METHOD(PublishedOnce, "publishing a version again changes nothing") {
  const Tree before = read_tree(disk, kRepository);
  CHECK_FALSE(studio.publish("1", build_of("1")).changed);
  CHECK(difference(read_tree(disk, kRepository), before) == kNothing);
}

TEST_CASE_METHOD(PublishedOnce, "a file that keeps its size and time is published with its new content") {
  studio.publish_build("2");
  const int64_t modified = disk.info("/build/notes").modified_ns;
  studio.write_build(build_of("3"));
  disk.open("/build/notes", OpenMode::write, Permissions::plain)->set_modified(modified);
  studio.publish_build("3");
  CHECK(installed_version(disk.image()) == "3");
}

TEST_CASE_METHOD(PublishedOnce, "a key that may not sign is refused before players would refuse it") {
  studio.request.key = PrivateKey::generate();
  CHECK(error_of([&] { studio.publish_build("2"); }) == ErrorCode::untrusted);
  CHECK(installed_version(disk.image()) == "1");
}

}  // namespace
}  // namespace shoal::testing

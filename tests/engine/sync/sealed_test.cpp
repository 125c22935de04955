// Sealed releases on a simulated disk, where every moment can be looked at.
#include <filesystem>

#include "engine/publish/unlock.h"
#include "tests/support/faults.h"
#include "tests/support/player.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

// Version 1 is installed, and version 2 is locked.
struct Launch : Game {
  Launch() {
    make_directories(disk, std::filesystem::temp_directory_path());
    studio.context.held_keys = std::make_shared<HeldKeys>(HeldKeys{{StudioSecret::generate()}});
    studio.publish("1", first);
    unlock(disk, "1");
    player.install();
    studio.publish("2", second);
  }

  void unlock(FileSystem& fs, const std::string& version) const {
    Context context(fs);
    context.threads = 1;
    context.held_keys = studio.context.held_keys;
    shoal::unlock(context, {.repository = kRepository, .version = version}, studio_key());
  }

  const std::string twist = noise(1000, 2);
  const Tree first{{"level", file(noise(9000, 1))}};
  const Tree second{{"level", file(noise(9000, 1) + twist)}};
};

TEST_CASE_METHOD(Launch, "sealed bytes are never plain in the repository, even while a patch is made") {
  studio.publish("1.1", {{"level", file(flipped(noise(9000, 1), {5}))}});
  unlock(disk, "1.1");
  size_t leaks = 0;
  disk.before_operation = [&](const Operation&) {
    for (const auto& [path, item] : read_tree(disk, kRepository))
      leaks += item.content.find(twist.substr(500, 16)) != std::string::npos ? 1 : 0;
  };
  studio.request.version = "2";
  const PublishReport report = promote(studio.context, studio.request, "");
  CHECK(report.update.value_or(UpdateCosts()).patches == 1);
  CHECK(leaks == 0);
  CHECK(disk.list(std::filesystem::temp_directory_path()).empty());
}

TEST_CASE_METHOD(Launch, "sealed publishes that are repeated keep their key, unless it is to open less") {
  const Tree channels = read_tree(disk, Path(kRepository) / "channels");
  studio.write_build({{"level", file("fixed")}});
  const auto attempt = [&](const std::string& after) {
    write_tree(disk, Path(kRepository) / "channels", channels);
    studio.request.after = after;
    return studio.publish_build("1.1").offer.seal;
  };
  const auto mistaken = attempt("2");
  CHECK(attempt("2") == mistaken);
  CHECK(attempt("none") != mistaken);
}

TEST_CASE_METHOD(Launch, "sealed preloads survive every fault, and one that is called complete is") {
  disk.image().sync_all();
  const size_t points = for_each_fault(
      GENERATE(from_range(kAllFaults)), disk, [](FileSystem& fs) { Player(fs).update(); },
      [&](const Aftermath& aftermath) {
        INFO(aftermath.point);
        MemoryFileSystem fs({}, aftermath.image);
        Player survivor(fs);
        REQUIRE(difference(survivor.tree(), first) == kNothing);
        if (!status(survivor.context, survivor.paths.root).preloaded) REQUIRE(survivor.update().preloaded);
        unlock(fs, "2");
        remove_tree(fs, Path(kRepository) / "objects");
        survivor.update();
        REQUIRE(difference(survivor.tree(), second) == kNothing);
      });
  CHECK(points > 10);
}

}  // namespace
}  // namespace shoal::testing

#include "engine/upkeep/collect.h"

#include <set>

#include "engine/upkeep/check.h"
#include "tests/support/faults.h"
#include "tests/support/studio.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

Tree build_of(uint64_t seed) {
  return {{"data", file(noise(3000, seed))}};
}

void collect(FileSystem& fs) {
  Context context(fs);
  context.threads = 1;
  collect_garbage(context, {.repository = kRepository, .keep = 1, .grace_seconds = 0});
}

bool is_whole(FileSystem& fs) {
  Studio studio(fs);
  return check_repository(studio.context, {kRepository}).damage.empty();
}

TEST_CASE("upkeep: a collection can be cut off anywhere, and its content published again", "[crash]") {
  MemoryFileSystem disk;
  Studio(disk).publish("1", build_of(1));
  Studio(disk).publish("2", build_of(2));
  disk.image().sync_all();
  std::set<uint64_t> checked;
  for (const Fault fault : kAllFaults) {
    for_each_fault(fault, disk, collect, [&](const Aftermath& aftermath) {
      INFO(aftermath.point);
      if (!checked.insert(aftermath.image.history()).second) return;
      MemoryFileSystem fs({}, aftermath.image);
      REQUIRE(is_whole(fs));
      Studio(fs).publish("3", build_of(1));
      collect(fs);
      REQUIRE(is_whole(fs));
    });
  }
  CHECK(checked.size() > 5);
}

}  // namespace
}  // namespace shoal::testing

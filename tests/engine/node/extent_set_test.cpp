#include "engine/node/fill/extent_set.h"

#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

TEST_CASE("a set of extents matches a set of bytes", "[node]") {
  constexpr size_t kSize = 40;
  std::mt19937 random(1);
  const auto any_extent = [&] {
    const size_t offset = random() % kSize;
    return Extent{offset, random() % std::min<size_t>(12, kSize - offset + 1)};
  };
  caching::ExtentSet set;
  std::string model(kSize + 1, '.');
  for (int step = 0; step < 5000; ++step) {
    const Extent changed = any_extent();
    const bool adds = random() % 2 == 0;
    adds ? set.add(changed) : set.remove(changed);
    model.replace(changed.offset, changed.size, changed.size, adds ? '#' : '.');

    const Extent within = any_extent();
    const size_t start = std::min<size_t>(model.find('.', within.offset), within.end());
    REQUIRE(set.end_of_run(within.offset) == model.find('.', within.offset));
    REQUIRE(set.first_gap(within) ==
            Extent{start, std::min<size_t>(model.find('#', start), within.end()) - start});
  }
}

}  // namespace
}  // namespace shoal::testing

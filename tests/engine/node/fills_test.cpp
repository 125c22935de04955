#include "engine/node/fill/fills.h"

#include "protocol/limits.h"
#include "tests/support/memory_file_system.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

using namespace caching;

struct FillsFixture {
  MemoryFileSystem disk;
  Context context{disk};
  Commons node{context, {.cache = "/cache"}};
  Surroundings title{node, 1};
  Fills fills{title, false, [] {}};
};

// Wants an object's first byte.
struct Glance final : Claim {
  Glance() : Claim(true, Trust::any) {}
  Extent select(uint64_t /*size*/) const override { return {0, 1}; }
};

TEST_CASE_METHOD(FillsFixture,
                 "of too many partial drafts, the fullest are finished and the emptiest dropped", "[node]") {
  constexpr uint64_t kSize = 1000;
  const auto id_of = [](uint64_t bytes) { return sha256(as_bytes(std::to_string(bytes))); };
  for (uint64_t bytes = 1; bytes <= 300; ++bytes) {
    fills.join(id_of(bytes), kSize, std::make_shared<Glance>());
    auto lock = fills.lock();
    Fill& fill = *fills.table().at(id_of(bytes));
    REQUIRE(fills.find_spool(lock, fill, kSize));
    fill.arrived.add({0, bytes});
    fill.asked = fill.arrived;
  }
  const auto lock = fills.lock();
  fills.tidy();
  const auto is_urgent = [&](uint64_t bytes) {
    return fills.table().at(id_of(bytes))->next_demand().value_or(Demand{}).is_urgent;
  };
  CHECK_FALSE(fills.table().contains(id_of(1)));
  CHECK_FALSE(is_urgent(100));
  CHECK(is_urgent(300));
}

TEST_CASE_METHOD(FillsFixture, "readers that stall do not keep the memory from others", "[node]") {
  std::vector<std::shared_ptr<Spool>> spools;
  while (auto spool = node.spools.in_memory(limits::kObjectSize)) spools.push_back(std::move(spool));
  std::vector<std::shared_ptr<File>> readers;
  readers.reserve(spools.size());
  for (const auto& spool : spools) readers.push_back(spool->file);
  spools.clear();

  CHECK(node.spools.in_memory(limits::kObjectSize) != nullptr);
  Bytes byte(1);
  CHECK(readers.front()->read(0, byte) == 0);
  CHECK(readers.back()->read(0, byte) == 1);
}

}  // namespace
}  // namespace shoal::testing

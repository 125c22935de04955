#include "protocol/patch/codec.h"

#include "tests/protocol/patch/patch_pair.h"
#include "tests/support/testing.h"

namespace shoal::testing {
namespace {

TEST_CASE("a patch for one changed byte is tiny") {
  const Bytes before = random_bytes(kMiB, 1);
  Bytes after = before;
  after[500'000] ^= 1U;
  const PatchPair pair({{"a", before}}, {{"a", after}});
  CHECK(pair.round_trips());
  CHECK(pair.size() < 100);
}

}  // namespace
}  // namespace shoal::testing

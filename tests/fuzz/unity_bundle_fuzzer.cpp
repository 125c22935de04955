// Feeds the parser changed copies of Unity bundles, and inflates the streams that it finds. Nothing may be
// thrown.
#include <cstdlib>

#include "tests/fuzz/container_seeds.h"

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  using namespace shoal::testing;
  static const std::vector<std::string> seeds = [] {
    std::vector<std::string> made{make_bundle(prose(300, 1), {.block_size = 128}),
                                  make_bundle(prose(300, 1), {.block_size = 128, .format = 6, .flags = 0x40}),
                                  make_bundle(prose(300, 1), {.block_size = 128, .flags = 0x2c0})};
    if (shoal::container::find_codec(CodecId::lzma) != nullptr)
      made.push_back(make_bundle(prose(300, 1), lzma_style()));
    return made;
  }();
  return mutate(seeds, data, size, max_size, seed);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (!shoal::testing::is_parsed_safely(shoal::as_text({data, size}))) std::abort();
  return 0;
}

// Feeds the parser changed copies of zip archives, and inflates the streams that it finds. Nothing may be
// thrown.
#include <cstdlib>

#include "tests/fuzz/container_seeds.h"

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  using namespace shoal::testing;
  static const std::vector<std::string> seeds{
      make_zip({{"a", prose(90, 1)}, {"b/c", ""}}),
      make_zip({{"a", prose(90, 1)}, {"b", prose(50, 2)}}, {.is_zip64 = true})};
  return mutate(seeds, data, size, max_size, seed);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (!shoal::testing::is_parsed_safely(shoal::as_text({data, size}))) std::abort();
  return 0;
}

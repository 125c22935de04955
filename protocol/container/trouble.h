// Why a file patches badly.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace shoal::container {

// The numbers are stored with a patch's costs.
enum class Trouble : uint8_t {
  scrambled,
  malformed,
  unknown_method,
  lacks_codec,
  foreign_deflate,
  foreign_lz4,
  foreign_lzma,
  slow_to_rebuild,
};
inline constexpr size_t kTroubleCount = 8;

// By path in the new release.
using Troubles = std::map<std::string, Trouble>;

struct Advice {
  std::string_view code;  // for scripts
  std::string_view text;  // the cause, and what to change in the build
};

Advice advice_on(Trouble trouble);

}  // namespace shoal::container

#pragma once

#include <chrono>

namespace shoal {

// By the machine's clock, which may be wrong or go back.
inline int64_t seconds_since_1970() {
  using namespace std::chrono;
  return duration_cast<seconds>(system_clock::now().time_since_epoch()).count();
}

}  // namespace shoal

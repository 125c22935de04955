// Numbers in network order.
#pragma once

#include "protocol/bytes.h"

namespace shoal::tracker {

template <typename Unsigned>
Unsigned load_be(const uint8_t* from) {
  uint64_t value = 0;
  for (size_t index = 0; index < sizeof(Unsigned); ++index) value = value << 8 | from[index];
  return static_cast<Unsigned>(value);
}

// Returns the end of what it wrote.
template <typename Unsigned>
uint8_t* store_be(uint8_t* to, Unsigned value) {
  for (size_t left = sizeof value; left > 0; --left) *to++ = static_cast<uint8_t>(value >> (8 * (left - 1)));
  return to;
}

}  // namespace shoal::tracker

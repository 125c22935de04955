// Numbers in network order.
#pragma once

#include "protocol/bytes.h"

namespace shoal::tracker {

// Compilers make one instruction of this.
template <typename Unsigned>
Unsigned swap_bytes(Unsigned value) {
  Unsigned swapped = 0;
  for (size_t index = 0; index < sizeof value; ++index) {
    swapped = static_cast<Unsigned>(swapped << 8 | (value >> (8 * index) & 0xff));
  }
  return swapped;
}

template <typename Unsigned>
Unsigned load_be(const uint8_t* from) {
  return swap_bytes(load_le<Unsigned>(from));
}

// Returns the end of what it wrote.
template <typename Unsigned>
uint8_t* store_be(uint8_t* to, Unsigned value) {
  store_le(to, swap_bytes(value));
  return to + sizeof value;
}

}  // namespace shoal::tracker

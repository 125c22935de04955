#pragma once

#include <bitset>
#include <cstdint>

namespace shoal::container {

// By CodecId. It has room for codecs that this build does not know.
using CodecSet = std::bitset<32>;

// What a rebuild takes, which a client must know before it downloads one.
struct Demands {
  CodecSet codecs;
  uint64_t inflated_size = 0;  // of the old bytes, which lie on the disk meanwhile
  uint64_t memory = 0;
  uint32_t milliseconds = 0;  // on one core, by Codec::expense
};

}  // namespace shoal::container

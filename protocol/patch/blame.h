// Estimates which of a segment's chunks its bytes are spent on, so that a studio can be told what costs most.
#pragma once

#include "protocol/patch/script.h"

namespace shoal::patch {

// Belongs to one segment, and to one thread.
class Blame {
 public:
  // `predicted` is the output as the matches and pointers alone give it. Only the chunks' sizes matter.
  Blame(std::span<const Extent> chunks, std::span<const Match> matches, ByteView predicted, ByteView output);

  // Shares the stored bytes of the literals, and of all else, among the chunks.
  std::vector<uint32_t> share(uint64_t literal_bytes, uint64_t other_bytes) const;

 private:
  std::vector<uint64_t> literals_;
  std::vector<uint64_t> edits_;
};

}  // namespace shoal::patch

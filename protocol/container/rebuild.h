// Applies a rebuild: inflates old streams, patches them, and compresses the result. It does no I/O and starts
// no threads. docs/containers.md has the method.
#pragma once

#include "protocol/container/recipe.h"
#include "protocol/error.h"
#include "protocol/hash.h"

namespace shoal::container {

// The patched bytes were right, and this build's encoder compressed them otherwise than the publisher's.
class CodecMismatch : public Error {
 public:
  explicit CodecMismatch(CodecId id)
      : Error(ErrorCode::damaged, require_codec(id).name() + " gives other bytes here"), codec(id) {}

  CodecId codec;
};

// Pushes the chunks that `data` describes. The inflated old bytes go to the end of `scratch`, and `push` may
// append there too. It refuses at once a recipe that takes more than `declared`. Throws CodecMismatch or
// `damaged`, perhaps after pushing anything; the caller checks the output by hash in any case. It often
// pushes no bytes, so that `push` can cancel it.
void rebuild(Input& data, const patch::Stream& old_bytes, const Demands& declared, Scratch& scratch,
             const Push& push);

// The patched bytes, from the data after a recipe and the donors' plain bytes. Borrows all three.
Input patched_bytes(const Recipe& recipe, Input& data, const patch::Stream& inflated);

// What a Recipe keeps of a hash.
inline uint32_t check_of(Hasher& hasher) {
  return static_cast<uint32_t>(hasher.finish().prefix());
}

}  // namespace shoal::container

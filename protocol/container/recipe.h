// The recipe at the front of a rebuild's data. docs/containers.md has the bytes. All functions are pure.
#pragma once

#include <array>
#include <optional>

#include "protocol/container/demands.h"
#include "protocol/container/scratch.h"

namespace shoal::container {

inline constexpr size_t kMaxRecipeItems = 100'000;  // of each kind
inline constexpr size_t kMaxRecipeSize = 8 * kMiB;
// Of a rebuild's old bytes, and of its new ones.
inline constexpr uint64_t kMaxInflatedSize = 16 * kGiB;

// Bytes of the old release, which are inflated to be patched from.
struct Donor {
  CodecId codec = CodecId::stored;
  Extent stored;
  uint64_t plain_size = 0;

  // Throws as Codec::unpack.
  void unpack(const patch::Stream& bytes, const Push& push) const {
    Input input = input_from(bytes, stored);
    require_codec(codec).unpack(input, plain_size, push);
  }
};

// Compresses the next patched bytes.
struct Step {
  CodecId codec = CodecId::stored;
  uint64_t setting = 0;
  uint64_t plain_size = 0;
  std::vector<Extent> kept;  // the parts of the result that are output, ascending; empty for all of it
};

// A segment of the patch codec, which makes the next patched bytes.
struct Delta {
  uint32_t data_size = 0;
  uint32_t output_size = 0;
};

struct Recipe {
  std::vector<Donor> donors;  // their plain bytes, end to end, are the deltas' old stream
  std::vector<Delta> deltas;
  Bytes shared;  // by the deltas
  std::vector<Step> steps;
  // The starts of hashes, of the patched bytes and of each codec's output. They tell whose fault a wrong
  // result is; nothing is trusted by them.
  uint32_t patched_check = 0;
  std::array<uint32_t, kCodecCount> output_checks{};
};

// What a player's core takes for a step. Both throw `damaged` for a codec that this build lacks.
double seconds_for(const Step& step);
// A client holds a recipe to what its rebuild declares, so this reckoning is part of the format.
Demands reckon_demands(const Recipe& recipe);

// Nothing if it passes a limit.
std::optional<Bytes> encode_recipe(const Recipe& recipe);
// Takes a recipe from the front of `data`. Throws `damaged`.
Recipe decode_recipe(Input& data);

}  // namespace shoal::container

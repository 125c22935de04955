// A segment on its way to being encoded.
#pragma once

#include <optional>

#include "protocol/patch/matcher.h"
#include "protocol/patch/script.h"

namespace shoal::patch {

// Output bytes from `at` that lie together in the new stream.
struct Run {
  Extent extent;
  uint32_t at;
};

struct Draft {
  size_t first_chunk = 0;
  size_t chunk_count = 0;
  size_t size = 0;
  std::vector<Run> runs;
  std::vector<Hint> hints;
  bool is_matched = false;
  Script script;

  // Makes `buffer` the output as `new_bytes` shows it, then Target::kPadding zeros. Returns the output.
  ByteView read(const Stream& new_bytes, Bytes& buffer) const;
};

// One draft for each segment, with its runs and hints.
std::vector<Draft> plan_drafts(const Job& job, const Tuning& tuning);

// Finds drafts' matches on all workers, through one pair of views. Borrows all that it is given.
class DraftMatcher {
 public:
  // Indexes `likely` densely and `unlikely` sparsely; both are extents of the old stream.
  DraftMatcher(const Job& job, const Tuning& tuning, const PointerView& old_view, const PointerView& new_view,
               std::span<const Extent> likely, std::span<const Extent> unlikely);

  // Sets the draft's matches, and returns its output, which lasts until this worker's next call.
  ByteView match(Draft& draft, unsigned worker);

 private:
  struct Worker {
    std::optional<Matcher> matcher;
    Bytes plain, viewed;
  };

  const PointerView& old_view_;
  const PointerView& new_view_;
  uint64_t old_size_;
  Breadth breadth_;
  OldIndex index_;
  std::vector<Worker> workers_;
};

}  // namespace shoal::patch

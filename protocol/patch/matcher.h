// Finds where a segment's output comes from in the old release.
#pragma once

#include "protocol/patch/old_index.h"
#include "protocol/patch/page_cache.h"
#include "protocol/patch/path_search.h"
#include "protocol/patch/pointer_view.h"

namespace shoal::patch {

// A place where the output probably goes on like the old release at `old_offset`.
struct Hint {
  size_t at;
  uint64_t old_offset;
};

// What a segment must produce. Both buffers have kPadding more bytes after `size`.
struct Target {
  static constexpr size_t kPadding = 2 * kMaskBits;

  size_t size;
  const uint8_t* plain;
  const uint8_t* viewed;  // through the new release's PointerView; the same pointer if that changes nothing
  std::span<const Hint> hints;  // ascending
};

// Borrows what it is given, and keeps caches between calls, so each thread owns one.
class Matcher {
 public:
  // `index` samples `old_view`.
  Matcher(const PointerView& old_view, uint64_t old_size, const OldIndex& index, Breadth breadth)
      : old_view_(old_view),
        old_size_(old_size),
        index_(index),
        breadth_(breadth),
        plain_(old_view.plain(), old_size),
        viewed_(old_view, old_size) {}

  // At most kMaxMatches, in time linear in the target's size. Earlier calls do not affect the result.
  std::vector<Match> find_matches(const Target& target);

 private:
  class Search;

  const PointerView& old_view_;
  uint64_t old_size_;
  const OldIndex& index_;
  Breadth breadth_;
  PageCache plain_;
  PageCache viewed_;
  Compressor compressor_;
};

}  // namespace shoal::patch

// A hash tree over a byte stream. The stream is cut into pages by content; the list of those pages is a
// stream in turn, and so on up to a single page. Two similar streams share most of their pages.
#pragma once

#include "protocol/entry.h"

namespace shoal {

struct PageRoot {
  Chunk page;
  uint32_t depth = 0;  // 1 if the top page is the stream itself

  bool operator==(const PageRoot&) const = default;
};

// Immutable. It views the stream, which must outlive it.
class PageTree {
 public:
  explicit PageTree(ByteView stream);

  PageRoot root() const { return {levels_.back().front(), static_cast<uint32_t>(levels_.size())}; }

  // Visits the pages in the order that they are stored in: level by level from the top.
  void for_each_page(const std::function<void(const Hash& id, ByteView bytes)>& visit) const;

 private:
  ByteView stream_;
  std::vector<std::vector<Chunk>> levels_;  // the first lists the stream's pages
};

}  // namespace shoal

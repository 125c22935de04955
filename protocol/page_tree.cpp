#include "protocol/page_tree.h"

#include "protocol/chunker.h"

namespace shoal {
namespace {

std::vector<Chunk> cut_into_pages(ByteView bytes) {
  std::vector<Chunk> pages;
  do {
    const ByteView page = bytes.first(first_cut(bytes, kPageRule));
    pages.push_back({sha256(page), static_cast<uint32_t>(page.size())});
    bytes = bytes.subspan(page.size());
  } while (!bytes.empty());
  return pages;
}

}  // namespace

PageTree::PageTree(ByteView stream) : stream_(stream), levels_{cut_into_pages(stream)} {
  while (levels_.back().size() > 1) levels_.push_back(cut_into_pages(as_bytes(levels_.back())));
}

void PageTree::for_each_page(const std::function<void(const Hash&, ByteView)>& visit) const {
  for (size_t level = levels_.size(); level-- > 0;) {
    ByteView bytes = level == 0 ? stream_ : as_bytes(levels_[level - 1]);
    for (const Chunk& page : levels_[level]) {
      visit(page.id, bytes.first(page.size));
      bytes = bytes.subspan(page.size);
    }
  }
}

}  // namespace shoal

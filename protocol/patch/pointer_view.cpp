#include "protocol/patch/pointer_view.h"

#include <algorithm>

#include "protocol/patch/pointers.h"

namespace shoal::patch {

std::vector<PointerView::Entry>::const_iterator PointerView::first_after(uint64_t offset) const {
  return std::partition_point(entries_.begin(), entries_.end(),
                              [&](const Entry& entry) { return entry.executable->extent().end() <= offset; });
}

bool PointerView::rewrites(Extent extent) const {
  const auto entry = first_after(extent.offset);
  return entry != entries_.end() && entry->executable->extent().offset < extent.end();
}

void PointerView::read(uint64_t offset, MutableBytes to) const {
  const uint64_t end = offset + to.size();
  uint64_t done = offset;
  const auto read_plain = [&](uint64_t until) {
    if (until > done) bytes_.read(done, to.subspan(done - offset, until - done));
  };
  for (auto entry = first_after(offset); entry != entries_.end() && entry->executable->extent().offset < end;
       ++entry) {
    for (const Section& section : entry->executable->sections) {
      const uint64_t begin = std::max(offset, section.extent.offset);
      const uint64_t stop = std::min(end, section.extent.end());
      if (begin >= stop) continue;
      read_plain(begin);
      rewrite(*entry, section, begin, to.subspan(begin - offset, stop - begin));
      done = stop;
    }
  }
  read_plain(end);
}

void PointerView::rewrite(const Entry& entry, const Section& section, uint64_t offset,
                          MutableBytes to) const {
  constexpr uint64_t kMargin = 16;  // for the pointers that straddle either end
  const uint64_t begin = offset - std::min(kMargin, offset - section.extent.offset);
  Bytes wider(std::min(offset + to.size() + kMargin, section.extent.end()) - begin);
  bytes_.read(begin, wider);
  const auto address = static_cast<uint32_t>(section.address + (begin - section.extent.offset));
  find_pointers(wider, address, section.content, entry.executable->space, [&](const Pointer& pointer) {
    // A short jump says more as it is: it stays the same wherever its function goes.
    constexpr uint32_t kShortJump = 4096;
    if (pointer.kind == PointerKind::jump &&
        load_le<uint32_t>(&wider[pointer.at]) + kShortJump < 2 * kShortJump)
      return;
    store_le(&wider[pointer.at], entry.map != nullptr ? entry.map->translate(pointer.target) : 0);
  });
  std::memcpy(to.data(), &wider[offset - begin], to.size());
}

}  // namespace shoal::patch

#pragma once

#include "protocol/patch/address_map.h"
#include "protocol/patch/executable.h"

namespace shoal::patch {

// A release in which the executables' pointers are rewritten so that moved code looks the same in the old
// release and the new. Only the matcher sees it. It borrows all that it is given.
class PointerView : public Stream {
 public:
  struct Entry {
    const Executable* executable;
    const AddressMap* map;  // each field shows its target through this map; without one, zero
  };

  // `entries` ascend in the stream.
  PointerView(const Stream& bytes, std::vector<Entry> entries)
      : bytes_(bytes), entries_(std::move(entries)) {}

  void read(uint64_t offset, MutableBytes to) const override;
  const Stream& plain() const { return bytes_; }
  bool rewrites(Extent extent) const;

 private:
  std::vector<Entry>::const_iterator first_after(uint64_t offset) const;
  void rewrite(const Entry& entry, const Section& section, uint64_t offset, MutableBytes to) const;

  const Stream& bytes_;
  std::vector<Entry> entries_;
};

}  // namespace shoal::patch

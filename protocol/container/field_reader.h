// Takes fields from the front of a container's header or table.
#pragma once

#include <algorithm>
#include <exception>
#include <functional>
#include <optional>

#include "protocol/bytes.h"

namespace shoal::container {

// Fills `to` from `offset` of a file, or throws. It is never asked for bytes past the file's end.
using ReadAt = std::function<void(uint64_t offset, MutableBytes to)>;

// Not an Error, so that it cannot be mistaken for a failure to read the file.
struct Malformed : std::exception {};

inline void require_well_formed(bool condition) {
  if (!condition) throw Malformed();
}

// What `parse` returns, or nothing if it finds the container malformed.
template <typename Parse>
auto unless_malformed(const Parse& parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const Malformed&) {
    return std::nullopt;
  }
}

// Borrows its bytes. Every call throws Malformed where they run out.
class FieldReader {
 public:
  explicit FieldReader(ByteView bytes) : rest_(bytes) {}

  size_t left() const { return rest_.size(); }

  ByteView take(size_t size) {
    require_well_formed(size <= rest_.size());
    const ByteView taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }

  template <typename Integer>
  Integer little() {
    return load_le<Integer>(take(sizeof(Integer)).data());
  }

  template <typename Integer>
  Integer big() {
    uint64_t value = 0;
    for (const uint8_t byte : take(sizeof(Integer))) value = value << 8 | byte;
    return static_cast<Integer>(value);
  }

  // Up to a zero byte, which it takes too.
  std::string_view text() {
    const ByteView taken = take(static_cast<size_t>(std::ranges::find(rest_, 0) - rest_.begin()));
    take(1);
    return as_text(taken);
  }

 private:
  ByteView rest_;
};

}  // namespace shoal::container

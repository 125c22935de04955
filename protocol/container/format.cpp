#include "protocol/container/format.h"

#include <array>

namespace shoal::container {

std::optional<std::vector<PackedStream>> find_streams(uint64_t size, const ReadAt& read) {
  std::array<uint8_t, 16> head{};
  if (size >= head.size()) read(0, head);
  for (const Format& format : {unity_format(), zip_format()}) {
    if (as_text(head).starts_with(format.signature))
      return unless_malformed([&] { return format.list_streams(size, read); });
  }
  return std::vector<PackedStream>();
}

}  // namespace shoal::container

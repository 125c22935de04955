// Where an x86-64 PE or ELF file keeps its code and data, and at which addresses they are loaded.
#pragma once

#include <optional>

#include "protocol/patch/codec.h"

namespace shoal::patch {

inline constexpr size_t kMaxSections = 64;
inline constexpr uint32_t kMaxImageSize = 1U << 30U;

// All addresses in a patch count from the place where their executable is loaded.
struct AddressSpace {
  uint32_t size = 0;
  uint32_t base = 0;          // the low half of the preferred load address
  uint32_t unwind_table = 0;  // ELF's .eh_frame_hdr, whose entries count from its start
  bool is_pe = false;
};

enum class Content : uint8_t { code, data, unwind_table };

struct Section {
  Extent extent;  // in the release's stream
  uint32_t address = 0;
  Content content = Content::data;
};

struct Executable {
  AddressSpace space;
  std::vector<Section> sections;  // ascending, disjoint and not empty

  Extent extent() const {
    return {sections.front().extent.offset, sections.back().extent.end() - sections.front().extent.offset};
  }
};

// Reads the headers of the file at `file`. Anything that they get wrong makes it plain data.
std::optional<Executable> parse_executable(const Stream& bytes, Extent file);

}  // namespace shoal::patch

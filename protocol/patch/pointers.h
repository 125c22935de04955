// Finds the 32-bit fields of an executable that look like pointers. It decodes no instructions, so some are
// mere numbers; that costs bytes, never correctness. The rules are part of the format.
#pragma once

#include "protocol/patch/bit_mask.h"
#include "protocol/patch/executable.h"

namespace shoal::patch {

inline constexpr size_t kPointerSize = 4;

enum class PointerKind : uint8_t {
  call,
  jump,
  operand,
  absolute,
  image_relative,
  self_relative,
  unwind_entry
};
inline constexpr size_t kPointerKinds = 7;

constexpr bool is_in_code(PointerKind kind) {
  return kind <= PointerKind::operand;
}

struct Pointer {
  size_t at;
  PointerKind kind;
  uint32_t target;
};

// What to add to a field that lies at `address` to get its target.
inline uint32_t origin_of(PointerKind kind, uint32_t address, const AddressSpace& space) {
  if (is_in_code(kind)) return address + kPointerSize;
  if (kind == PointerKind::self_relative) return address;
  if (kind == PointerKind::absolute) return 0 - space.base;
  return kind == PointerKind::unwind_entry ? space.unwind_table : 0;
}

inline constexpr uint8_t kCallOpcode = 0xe8;

// Whether a ModRM byte is followed by an offset from the instruction pointer.
constexpr bool is_relative_operand(uint8_t modrm) {
  return (modrm & 0xc7U) == 0x05;
}

template <typename Visit>
void find_code_pointers(ByteView bytes, uint32_t address, const AddressSpace& space, Visit& visit) {
  constexpr size_t kOpcodeSize = 2;
  constexpr size_t kWindow = kOpcodeSize + kMaskBits + kPointerSize;
  const auto reach = static_cast<uint8_t>((space.size >> 24U) + 1);
  const auto span = static_cast<uint8_t>(2 * reach);
  size_t free_from = 0;
  std::array<uint8_t, kWindow> tail{};
  for (size_t start = 0; start + kOpcodeSize + kPointerSize <= bytes.size(); start += kMaskBits) {
    const size_t left = bytes.size() - start;
    const uint8_t* window = &bytes[start];
    if (left < kWindow) window = static_cast<const uint8_t*>(std::memcpy(tail.data(), window, left));
    uint64_t mask = mask_of([=](size_t i) {
      const uint8_t last = window[i + 1];
      const int opcode = int{(last & 0xfeU) == kCallOpcode} | int{is_relative_operand(last)} |
                         (int{window[i] == 0x0f} & int{(last & 0xf0U) == 0x80});
      return opcode & int{static_cast<uint8_t>(window[i + 5] + reach) < span};
    });
    mask &= low_bits(left + 1 - kOpcodeSize - kPointerSize);
    while (mask != 0) {
      const size_t at = start + kOpcodeSize + pop_lowest(mask);
      const uint32_t target =
          static_cast<uint32_t>(address + at + kPointerSize) + load_le<uint32_t>(&bytes[at]);
      if (at < free_from || target >= space.size) continue;
      const uint8_t opcode = bytes[at - 1];
      const PointerKind other = is_relative_operand(opcode) ? PointerKind::operand : PointerKind::jump;
      visit(Pointer{at, opcode == kCallOpcode ? PointerKind::call : other, target});
      free_from = at + kPointerSize + 1;
    }
  }
}

template <typename Visit>
void find_data_pointers(ByteView bytes, uint32_t address, Content content, const AddressSpace& space,
                        Visit& visit) {
  constexpr uint32_t kSmallNumber = 4096;
  for (size_t at = (0 - address) % kPointerSize; at + kPointerSize <= bytes.size(); at += kPointerSize) {
    const auto value = load_le<uint32_t>(&bytes[at]);
    if (value + kSmallNumber < 2 * kSmallNumber) continue;
    const auto here = static_cast<uint32_t>(address + at);
    PointerKind kind = PointerKind::self_relative;
    if (content == Content::unwind_table)
      kind = PointerKind::unwind_entry;
    else if (here % 8 == 0 && value - space.base < space.size && at + 8 <= bytes.size() &&
             load_le<uint32_t>(&bytes[at + kPointerSize]) <= (space.is_pe ? 0x7fffU : 0U))
      kind = PointerKind::absolute;
    else if (space.is_pe && value < space.size)
      kind = PointerKind::image_relative;
    const uint32_t target = value + origin_of(kind, here, space);
    if (target < space.size) visit(Pointer{at, kind, target});
  }
}

// Calls visit(Pointer) for each pointer in `bytes`, which are loaded at `address`, in order.
// The visitor may overwrite the field that it is given.
template <typename Visit>
void find_pointers(ByteView bytes, uint32_t address, Content content, const AddressSpace& space,
                   Visit visit) {
  if (content == Content::code)
    find_code_pointers(bytes, address, space, visit);
  else
    find_data_pointers(bytes, address, content, space, visit);
}

}  // namespace shoal::patch

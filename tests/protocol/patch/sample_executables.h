// Small x86-64 executables whose functions call one another, and a table that points at each of them.
#pragma once

#include <random>

#include "tests/support/sample_data.h"

namespace shoal::testing {

enum class ExecutableFormat { pe, elf };

namespace sample_executable {

inline constexpr uint32_t kHeaderSize = 1024;
inline constexpr uint32_t kCodeAddress = 0x2000;
inline constexpr uint64_t kBase = 0x400000;

struct Part {
  uint32_t offset, size, address;
};

inline void write_pe_header(Bytes& file, Part code, Part data) {
  constexpr uint32_t kPe = 64;
  constexpr uint16_t kOptionalSize = 240;
  std::memcpy(file.data(), "MZ", 2);
  store_le(&file[60], kPe);
  std::memcpy(&file[kPe], "PE", 2);
  store_le<uint16_t>(&file[kPe + 4], 0x8664);
  store_le<uint16_t>(&file[kPe + 6], 2);
  store_le(&file[kPe + 20], kOptionalSize);
  store_le<uint16_t>(&file[kPe + 24], 0x20b);
  store_le(&file[kPe + 48], kBase);
  store_le(&file[kPe + 80], data.address + data.size);
  uint8_t* entry = &file[kPe + 24 + kOptionalSize];
  for (const auto& [part, flags] : {std::pair(code, 0x60000020U), std::pair(data, 0x40000040U)}) {
    store_le(entry + 8, part.size);
    store_le(entry + 12, part.address);
    store_le(entry + 16, part.size);
    store_le(entry + 20, part.offset);
    store_le(entry + 36, flags);
    entry += 40;
  }
}

inline void write_elf_header(Bytes& file, Part code, Part data) {
  constexpr uint64_t kPrograms = 64;
  constexpr uint64_t kSections = 128;
  std::memcpy(file.data(), "\177ELF\2\1", 6);
  store_le<uint16_t>(&file[18], 62);
  store_le(&file[32], kPrograms);
  store_le(&file[40], kSections);
  store_le<uint16_t>(&file[56], 1);
  store_le<uint16_t>(&file[60], 2);
  store_le<uint32_t>(&file[kPrograms], 1);
  store_le(&file[kPrograms + 16], kBase);
  store_le<uint64_t>(&file[kPrograms + 40], data.address + data.size);
  uint8_t* entry = &file[kSections];
  for (const auto& [part, flags] : {std::pair(code, 6U), std::pair(data, 2U)}) {
    store_le<uint32_t>(entry + 4, 1);
    store_le<uint64_t>(entry + 8, flags);
    store_le(entry + 16, kBase + part.address);
    store_le<uint64_t>(entry + 24, part.offset);
    store_le<uint64_t>(entry + 32, part.size);
    entry += 64;
  }
}

}  // namespace sample_executable

// Every twentieth function grows by `growth` bytes, which moves all those after it.
inline Bytes make_executable(ExecutableFormat format, uint32_t functions, uint32_t growth) {
  using namespace sample_executable;
  constexpr uint32_t kCalls = 8;
  constexpr uint32_t kCallSpacing = 24;
  std::vector<uint32_t> starts{0};
  for (uint32_t i = 0; i < functions; ++i)
    starts.push_back(starts.back() + kCalls * kCallSpacing + (i % 20 == 0 ? growth : 0));
  const Part code{kHeaderSize, starts.back(), kCodeAddress};
  const Part data{code.offset + code.size, functions * 8, (code.address + code.size + 0x1fffU) & ~0xfffU};

  Bytes file(data.offset + data.size, 0x90);
  std::fill_n(file.begin(), kHeaderSize, 0);
  std::mt19937 random(functions);
  for (uint32_t i = 0; i < functions; ++i) {
    uint8_t* body = &file[code.offset + starts[i]];
    std::memcpy(body, random_bytes(kCalls * kCallSpacing, i).data(), kCalls * kCallSpacing);
    for (uint32_t end = kCallSpacing; end <= kCalls * kCallSpacing; end += kCallSpacing) {
      body[end - 5] = 0xe8;
      store_le(body + end - 4, starts[random() % functions] - (starts[i] + end));
    }
    store_le(&file[data.offset + 8 * i], kBase + code.address + starts[random() % functions]);
  }
  (format == ExecutableFormat::pe ? write_pe_header : write_elf_header)(file, code, data);
  return file;
}

}  // namespace shoal::testing

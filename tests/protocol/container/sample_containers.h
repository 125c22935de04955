// Makes bundles and archives for tests and fuzzers.
#pragma once

#include <algorithm>
#include <map>
#include <random>
#include <stdexcept>
#include <string>

#include "protocol/container/format.h"
#include "protocol/error.h"

namespace shoal::testing {

using container::CodecId;

inline constexpr uint64_t kZlibDefault = 6 + 16 * 8;
inline constexpr uint64_t kUnityLz4 = 12;
inline constexpr uint64_t kUnityLzma = 0x5d | uint64_t{512} << 18 | uint64_t{64} << 40 | uint64_t{1} << 49;

// Compressible text that depends only on the arguments.
inline std::string prose(size_t size, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<std::string> words(500);
  for (std::string& word : words) word = std::to_string(random() % 100'000'000) + " ";
  std::string text;
  while (text.size() < size) text += words[random() % words.size()];
  text.resize(size);
  return text;
}

inline container::Input input_of(std::string_view bytes) {
  return {bytes.size(), [bytes](MutableBytes to) mutable {
            std::ranges::copy(as_bytes(bytes.substr(0, to.size())), to.begin());
            bytes.remove_prefix(to.size());
          }};
}

inline std::string packed(CodecId codec, uint64_t setting, std::string_view plain) {
  std::string stored;
  container::Input input = input_of(plain);
  container::require_codec(codec).pack(setting, input, [&](ByteView more) { stored += as_text(more); });
  return stored;
}

inline std::string unpacked(CodecId codec, std::string_view stored, uint64_t plain_size) {
  std::string plain;
  container::Input input = input_of(stored);
  container::require_codec(codec).unpack(input, plain_size, [&](ByteView more) { plain += as_text(more); });
  return plain;
}

// Throws std::out_of_range, which no parser expects, on a read past the end.
inline container::ReadAt reader_of(std::string_view file) {
  return [file](uint64_t offset, MutableBytes to) {
    if (offset > file.size() || to.size() > file.size() - offset) throw std::out_of_range("stray read");
    std::ranges::copy(as_bytes(file.substr(offset, to.size())), to.begin());
  };
}

inline std::string little(uint64_t value, size_t size) {
  std::string bytes;
  for (size_t i = 0; i < size; ++i) bytes += static_cast<char>(value >> (8 * i));
  return bytes;
}

inline std::string big(uint64_t value, size_t size) {
  const std::string bytes = little(value, size);
  return {bytes.rbegin(), bytes.rend()};
}

inline std::string joined(std::initializer_list<std::string> fields) {
  std::string bytes;
  for (const std::string& field : fields) bytes += field;
  return bytes;
}

struct BundleStyle {
  CodecId codec = CodecId::lz4;
  uint64_t setting = kUnityLz4;
  size_t block_size = 128 * kKiB;
  std::string version = "2021.3.15f1";
  uint32_t format = 8;
  uint32_t flags = 0x243;  // the low bits say whether the table is stored or LZ4
  // If set, it replaces the codec's encoder.
  std::function<std::string(std::string_view plain)> encode;
};

inline BundleStyle lzma_style() {
  return {.codec = CodecId::lzma, .setting = kUnityLzma, .block_size = kGiB};
}

inline std::string make_bundle(std::string_view plain, const BundleStyle& style = {}) {
  std::string blocks;
  std::string table =
      std::string(16, '\0') + big((plain.size() + style.block_size - 1) / style.block_size, 4);
  for (size_t at = 0; at < plain.size(); at += style.block_size) {
    const std::string_view block = plain.substr(at, style.block_size);
    const std::string stored = style.encode ? style.encode(block) : packed(style.codec, style.setting, block);
    table.append(big(block.size(), 4))
        .append(big(stored.size(), 4))
        .append(big(style.codec == CodecId::lzma ? 1 : 3, 2));
    blocks += stored;
  }
  table += big(1, 4) + big(0, 8) + big(plain.size(), 8) + big(4, 4) + "CAB-sample" + '\0';
  const std::string stored_table =
      (style.flags & 0x3fU) == 0 ? table : packed(CodecId::lz4, kUnityLz4, table);

  std::string file =
      std::string("UnityFS") + '\0' + big(style.format, 4) + "5.x.x" + '\0' + style.version + '\0';
  const size_t size_field = file.size();
  file += big(0, 8) + big(stored_table.size(), 4) + big(table.size(), 4) + big(style.flags, 4);
  const auto align = [&] { file.resize((file.size() + 15) / 16 * 16); };
  const bool table_is_last = (style.flags & 0x80U) != 0;
  if (style.format >= 7) align();
  if (!table_is_last) file += stored_table;
  if ((style.flags & 0x200U) != 0) align();
  file += table_is_last ? blocks + stored_table : blocks;
  return file.replace(size_field, 8, big(file.size(), 8));
}

struct ZipStyle {
  uint64_t setting = kZlibDefault;
  bool is_zip64 = false;
  uint32_t time = 0;
  uint16_t method = 8;  // only a label: the entries are deflated whatever it says
};

// Its checksums are zero, since Shoal reads none.
inline std::string make_zip(const std::map<std::string, std::string>& entries, const ZipStyle& style = {}) {
  const auto narrow = [&](uint64_t value) { return little(style.is_zip64 ? UINT32_MAX : value, 4); };
  std::string file;
  std::string directory;
  for (const auto& [name, plain] : entries) {
    const std::string stored = packed(CodecId::deflate, style.setting, plain);
    const std::string extra = !style.is_zip64 ? ""
                                              : joined({little(1, 2), little(24, 2), little(plain.size(), 8),
                                                        little(stored.size(), 8), little(file.size(), 8)});
    const std::string fields =
        joined({little(20, 4), little(style.method, 2), little(style.time, 8), narrow(stored.size()),
                narrow(plain.size()), little(name.size(), 2), little(extra.size(), 2)});
    directory.append("PK\1\2").append(little(20, 2)).append(fields).append(10, '\0');
    directory.append(narrow(file.size())).append(name).append(extra);
    file.append("PK\3\4").append(fields).append(name).append(extra).append(stored);
  }
  const size_t start = file.size();
  file += directory;
  if (style.is_zip64) {
    const size_t record = file.size();
    file += "PK\6\6" + little(44, 8) + std::string(12, '\0') + little(entries.size(), 8) +
            little(entries.size(), 8) + little(directory.size(), 8) + little(start, 8) + "PK\6\7" +
            little(0, 4) + little(record, 8) + little(1, 4);
  }
  return file + "PK\5\6" + little(0, 4) + little(entries.size(), 2) + little(entries.size(), 2) +
         narrow(directory.size()) + narrow(start) + little(0, 2);
}

// Whether a parser's answer for any bytes keeps its promises. It also inflates what the answer names.
inline bool is_parsed_safely(std::string_view file) {
  container::unity_version_of(file.size(), reader_of(file));
  uint64_t end = 0;
  for (const auto& stream : container::find_streams(file.size(), reader_of(file))
                                .value_or(std::vector<container::PackedStream>())) {
    if (stream.stored.offset < end || stream.stored.offset > file.size() ||
        stream.stored.size > file.size() - stream.stored.offset)
      return false;
    end = stream.stored.end();
    if (!stream.codec || stream.plain_size > kMiB) continue;
    size_t size = stream.plain_size;
    catch_error(ErrorCode::damaged, [&] {
      size = unpacked(*stream.codec, file.substr(stream.stored.offset, stream.stored.size), size).size();
    });
    if (size != stream.plain_size) return false;
  }
  return true;
}

}  // namespace shoal::testing

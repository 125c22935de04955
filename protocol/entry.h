// What a release holds: a sorted list of entries, and one list of all its files' chunks in that order.
#pragma once

#include <optional>

#include "protocol/hash.h"

namespace shoal {

// Also the 36-byte record of a chunk list or a page list, as it is stored.
struct Chunk {
  Hash id;
  uint32_t size = 0;

  bool operator==(const Chunk&) const = default;
};
static_assert(sizeof(Chunk) == 36);

inline ByteView as_bytes(std::span<const Chunk> chunks) {
  return {reinterpret_cast<const uint8_t*>(chunks.data()), chunks.size_bytes()};
}

inline uint64_t total_size(std::span<const Chunk> chunks) {
  uint64_t total = 0;
  for (const Chunk& chunk : chunks) total += chunk.size;
  return total;
}

// Throws `damaged` unless `records` holds whole records.
std::vector<Chunk> decode_chunks(ByteView records);

enum class EntryType : uint32_t { file = 0, directory = 1, link = 2 };

struct Entry {
  std::string path;  // UTF-8, with forward slashes
  EntryType type = EntryType::file;
  bool executable = false;
  bool user = false;      // written once, and the player's from then on
  bool critical = false;  // hashed before a game gets it
  uint32_t group = 0;
  uint64_t size = 0;
  uint32_t first_chunk = 0;
  uint32_t chunk_count = 0;
  std::string link_target;

  bool is_file() const { return type == EntryType::file; }
  bool is_directory() const { return type == EntryType::directory; }
  uint32_t end_chunk() const { return first_chunk + chunk_count; }
};

Bytes encode_entries(std::span<const Entry> entries);

// Throws `damaged` if the list is malformed, and `untrusted` if it breaks the path rules.
std::vector<Entry> decode_entries(ByteView entry_list);

// Finds a path in a sorted list.
std::optional<uint32_t> find_entry(std::span<const Entry> entries, std::string_view path);

// Finds entries in a list without decoding the rest. Immutable, so any thread may use it.
class EntryTable {
 public:
  // `entry_list` must outlive it. Throws `damaged`.
  explicit EntryTable(ByteView entry_list);

  size_t size() const { return records_.size(); }
  // Its `first_chunk` is not filled in. Throws `damaged`.
  Entry operator[](uint32_t index) const;
  std::optional<uint32_t> find(std::string_view path) const;

 private:
  std::vector<ByteView> records_;
};

// The part before the last slash, which is empty at the top, and the part after it.
std::string_view parent_of(std::string_view path);
std::string_view name_of(std::string_view path);

}  // namespace shoal

// SHA-256, which names every chunk, page, object and release. All functions are thread-safe.
#pragma once

#include <array>
#include <compare>
#include <functional>
#include <memory>

#include "protocol/bytes.h"

struct evp_md_ctx_st;

namespace shoal {

struct Hash {
  std::array<uint8_t, 32> bytes{};

  // Throws `damaged` unless `raw` holds exactly 32 bytes.
  static Hash from_raw(std::string_view raw);

  std::string raw() const { return std::string(as_text(bytes)); }
  std::string hex() const;
  // Enough to look a chunk up by, never enough to trust it.
  uint64_t prefix() const { return load_le<uint64_t>(bytes.data()); }

  bool operator==(const Hash& other) const { return std::memcmp(&bytes, &other.bytes, sizeof bytes) == 0; }
  bool operator<(const Hash& other) const { return std::memcmp(&bytes, &other.bytes, sizeof bytes) < 0; }
};

Hash sha256(ByteView bytes);

// Only for BitTorrent, which needs it. Nothing is trusted by it.
using Sha1 = std::array<uint8_t, 20>;
Sha1 sha1(ByteView bytes);

std::string to_hex(ByteView bytes);

// Throws `damaged`, with both hashes in the message, unless `bytes` hash to `expected`.
void check_hash(ByteView bytes, const Hash& expected);

// Hashes bytes that come in pieces. One thread at a time.
class Hasher {
 public:
  Hasher();
  void add(ByteView bytes);
  // Returns the hash of all that was added, and starts again.
  Hash finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

// `size` bytes from the system's secure generator, in hexadecimal. At most 32.
std::string random_hex(size_t size);

}  // namespace shoal

template <>
struct std::hash<shoal::Hash> {
  size_t operator()(const shoal::Hash& hash) const noexcept { return hash.prefix(); }
};

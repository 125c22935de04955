#include "protocol/hash.h"

#include <openssl/evp.h>
#include <openssl/rand.h>

#include "protocol/error.h"

namespace shoal {
namespace {

// Fetched once: OpenSSL 3 otherwise looks the algorithm up, under a lock, for every chunk.
const EVP_MD* algorithm() {
  static const EVP_MD* const fetched = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  return fetched;
}

void require(int succeeded) {
  if (succeeded != 1)
    fail(ErrorCode::bug, "OpenSSL cannot hash or draw random bytes; check its configuration");
}

}  // namespace

Hash Hash::from_raw(std::string_view raw) {
  Hash hash;
  if (raw.size() != hash.bytes.size()) fail(ErrorCode::damaged, "a hash has {} bytes, not 32", raw.size());
  std::memcpy(hash.bytes.data(), raw.data(), raw.size());
  return hash;
}

std::string Hash::hex() const {
  return to_hex(bytes);
}

std::string to_hex(ByteView bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const uint8_t byte : bytes) text += {kDigits[byte >> 4], kDigits[byte & 15]};
  return text;
}

Hash sha256(ByteView bytes) {
  Hash hash;
  require(EVP_Digest(bytes.data(), bytes.size(), hash.bytes.data(), nullptr, algorithm(), nullptr));
  return hash;
}

Sha1 sha1(ByteView bytes) {
  Sha1 hash;
  require(EVP_Digest(bytes.data(), bytes.size(), hash.data(), nullptr, EVP_sha1(), nullptr));
  return hash;
}

void check_hash(ByteView bytes, const Hash& expected) {
  const Hash actual = sha256(bytes);
  if (actual != expected) {
    fail(ErrorCode::damaged, "wrong bytes: expected={} actual={}", expected.hex(), actual.hex());
  }
}

Hasher::Hasher() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  if (!context_) throw std::bad_alloc();
  require(EVP_DigestInit_ex(context_.get(), algorithm(), nullptr));
}

void Hasher::add(ByteView bytes) {
  require(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()));
}

Hash Hasher::finish() {
  Hash hash;
  require(EVP_DigestFinal_ex(context_.get(), hash.bytes.data(), nullptr));
  require(EVP_DigestInit_ex(context_.get(), algorithm(), nullptr));
  return hash;
}

std::string random_hex(size_t size) {
  Hash random;
  require(RAND_bytes(random.bytes.data(), static_cast<int>(random.bytes.size())));
  return random.hex().substr(0, 2 * size);
}

}  // namespace shoal

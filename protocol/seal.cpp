#include "protocol/seal.h"

#include <openssl/evp.h>
#include <openssl/rand.h>

#include <algorithm>
#include <climits>

#include "protocol/error.h"
#include "protocol/hmac.h"

namespace shoal {
namespace {

constexpr size_t kIdSize = sizeof(uint64_t);
constexpr size_t kNonceSize = 12;
constexpr size_t kTagSize = 16;
static_assert(kIdSize + kNonceSize + kTagSize == kSealOverhead);
// Each adds 32 bytes to the layout.
constexpr size_t kMostKeys = 100'000;

void require(bool succeeded) {
  if (!succeeded) fail(ErrorCode::bug, "OpenSSL cannot use AES-256; check its configuration");
}

Hash hmac(const Hash& key, ByteView message) {
  return hmac_sha256(key.bytes, message);
}

// No key serves two purposes.
Hash derive(const Hash& key, std::string_view purpose) {
  return hmac(key, as_bytes(purpose));
}

class Cipher {
 public:
  Cipher(const EVP_CIPHER* mode, const Hash& key, const uint8_t* nonce, bool encrypts)
      : context_(EVP_CIPHER_CTX_new(), EVP_CIPHER_CTX_free) {
    if (!context_) throw std::bad_alloc();
    require(EVP_CipherInit_ex(context_.get(), mode, nullptr, key.bytes.data(), nonce, encrypts ? 1 : 0) == 1);
  }

  void run(ByteView from, uint8_t* to) {
    int size = 0;
    require(from.size() < INT_MAX && (from.empty() || EVP_CipherUpdate(context_.get(), to, &size, from.data(),
                                                                       static_cast<int>(from.size())) == 1));
  }

  void finish_into_tag(uint8_t* tag) {
    require(finish() && EVP_CIPHER_CTX_ctrl(context_.get(), EVP_CTRL_AEAD_GET_TAG, kTagSize, tag) == 1);
  }

  bool finishes_with_tag(ByteView expected) {
    Bytes tag = to_bytes(expected);
    require(EVP_CIPHER_CTX_ctrl(context_.get(), EVP_CTRL_AEAD_SET_TAG, kTagSize, tag.data()) == 1);
    return finish();
  }

 private:
  bool finish() {
    std::array<uint8_t, EVP_MAX_BLOCK_LENGTH> unused{};
    int size = 0;
    return EVP_CipherFinal_ex(context_.get(), unused.data(), &size) == 1;
  }

  std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> context_;
};

}  // namespace

uint64_t ReleaseKey::id() const {
  return derive(value, "id").prefix();
}

StudioSecret StudioSecret::generate() {
  StudioSecret secret;
  require(RAND_priv_bytes(secret.value.bytes.data(), sizeof secret.value.bytes) == 1);
  return secret;
}

ReleaseKey StudioSecret::key_for(const Hash& salt) const {
  return {hmac(derive(value, "release keys"), salt.bytes)};
}

Hash StudioSecret::salt_for(ByteView description) const {
  return hmac(derive(value, "salts"), description);
}

std::optional<ReleaseKey> HeldKeys::find(const Seal& seal) const {
  std::vector<ReleaseKey> candidates = keys;
  for (const StudioSecret& secret : secrets) candidates.push_back(secret.key_for(seal.salt));
  const auto found = std::ranges::find(candidates, seal.key_id, &ReleaseKey::id);
  return found == candidates.end() ? std::nullopt : std::optional(*found);
}

KeyRing::KeyRing(const ReleaseKey& own) : own_(own) {
  add(own);
}

KeyRing::KeyRing(const ReleaseKey& own, ByteView wrapped) : KeyRing(own) {
  Bytes buffer;
  std::string_view rest = as_text(open(wrapped, buffer));
  if (rest.size() + kSealOverhead != wrapped.size() || rest.size() > kMostKeys * sizeof(Hash))
    fail(ErrorCode::damaged, "the key does not open this release's layout; publish it again");
  for (; !rest.empty(); rest.remove_prefix(sizeof(Hash)))
    add(ReleaseKey{Hash::from_raw(rest.substr(0, sizeof(Hash)))});
}

std::optional<ReleaseKey> KeyRing::find(const Seal& seal) const {
  const auto found = keys_.find(seal.key_id);
  return found == keys_.end() ? std::nullopt : std::optional(found->second);
}

Bytes KeyRing::wrap() const {
  if (keys_.size() > kMostKeys)
    fail(ErrorCode::usage, "a title has at most {} sealed releases; start a new repository", kMostKeys);
  Bytes others;
  for (const auto& [id, key] : keys_) {
    if (key != own_) append(others, key.value.bytes);
  }
  Bytes wrapped;
  seal(others, wrapped);
  return wrapped;
}

std::string KeyRing::blinding() const {
  return own_ ? derive(own_->value, "blinding").raw() : "";
}

ByteView KeyRing::seal(ByteView plain, Bytes& buffer) const {
  if (!own_) return plain;
  buffer.resize(plain.size() + kSealOverhead);
  store_le(buffer.data(), own_->id());
  // The nonce comes from the bytes, so however often a publish is started anew, none meets two messages.
  uint8_t* const nonce = buffer.data() + kIdSize;
  std::copy_n(hmac(derive(own_->value, "nonces"), plain).bytes.begin(), kNonceSize, nonce);
  Cipher cipher(EVP_aes_256_gcm(), derive(own_->value, "cipher"), nonce, true);
  cipher.run(plain, nonce + kNonceSize);
  cipher.finish_into_tag(nonce + kNonceSize + plain.size());
  return buffer;
}

ByteView KeyRing::open(ByteView stored, Bytes& buffer) const {
  if (stored.size() < kSealOverhead) return stored;
  const auto key = keys_.find(load_le<uint64_t>(stored.data()));
  if (key == keys_.end()) return stored;
  const size_t size = stored.size() - kSealOverhead;
  if (buffer.size() < size) buffer.resize(size);
  Cipher cipher(EVP_aes_256_gcm(), derive(key->second.value, "cipher"), stored.data() + kIdSize, false);
  cipher.run(stored.subspan(kIdSize + kNonceSize, size), buffer.data());
  if (!cipher.finishes_with_tag(stored.last(kTagSize)))
    fail(ErrorCode::damaged, "wrong bytes: a sealed piece was changed");
  return ByteView(buffer).first(size);
}

void toggle_piece(const ReleaseKey& key, ByteView records, MutableBytes piece) {
  // Each content has a key of its own, so the counter may always start from 0.
  constexpr std::array<uint8_t, 16> kFirstCounter{};
  Cipher(EVP_aes_256_ctr(), hmac(derive(key.value, "pieces"), records), kFirstCounter.data(), true)
      .run(piece, piece.data());
}

}  // namespace shoal

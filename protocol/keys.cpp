#include "protocol/keys.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>

#include "protocol/error.h"
#include "protocol/limits.h"
#include "protocol/signature_forms.h"

namespace shoal {
namespace {

// Of PBKDF2-HMAC-SHA-256. OpenSSL's own 2,048 would make a passphrase quick to guess.
constexpr int kPassphraseRounds = 600'000;

using Key = std::shared_ptr<EVP_PKEY>;
using Buffer = std::unique_ptr<BIO, int (*)(BIO*)>;
using Digest = std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)>;

// OpenSSL queues its errors for the thread, where libcurl would take them for its own.
Key adopt(EVP_PKEY* key) {
  ERR_clear_error();
  return {key, EVP_PKEY_free};
}

void require(bool succeeded) {
  if (!succeeded) fail(ErrorCode::bug, "OpenSSL cannot use the key; check its configuration");
}

bool is_supported(const EVP_PKEY* key) {
  if (EVP_PKEY_is_a(key, "ED25519") == 1) return true;
  if (EVP_PKEY_is_a(key, "RSA") == 1) return EVP_PKEY_get_bits(key) >= 2048;
  std::array<char, 32> curve{};
  return EVP_PKEY_is_a(key, "EC") == 1 &&
         EVP_PKEY_get_group_name(key, curve.data(), curve.size(), nullptr) == 1 &&
         std::string_view(curve.data()) == SN_X9_62_prime256v1;
}

const EVP_MD* digest_for(const EVP_PKEY* key) {
  return EVP_PKEY_is_a(key, "ED25519") == 1 ? nullptr : EVP_sha256();
}

Key decode(const std::string& der) {
  const uint8_t* bytes = as_bytes(der).data();
  return adopt(d2i_PUBKEY(nullptr, &bytes, static_cast<long>(der.size())));
}

// Without a callback, OpenSSL asks on the terminal.
int give_passphrase(char* to, int room, int /*is_writing*/, void* from) {
  const auto passphrase = *static_cast<const std::string_view*>(from);
  if (passphrase.empty() || passphrase.size() > static_cast<size_t>(room)) return -1;
  return static_cast<int>(passphrase.copy(to, passphrase.size()));
}

template <typename Reader>
Key read_pem(std::string_view pem, Reader read, std::string_view complaint,
             std::string_view passphrase = {}) {
  const Buffer buffer(
      BIO_new_mem_buf(pem.data(), static_cast<int>(std::min(pem.size(), limits::kTypedFileSize))), BIO_free);
  Key key = adopt(buffer ? read(buffer.get(), nullptr, give_passphrase, &passphrase) : nullptr);
  if (!key) fail(ErrorCode::usage, "{}", complaint);
  if (!is_supported(key.get())) {
    fail(ErrorCode::usage,
         "the key is not ECDSA P-256, Ed25519 or RSA of 2048 bits or more; make one with `shoal keygen`");
  }
  return key;
}

template <typename Writer>
std::string write_text(Writer write) {
  const Buffer buffer(BIO_new(BIO_s_mem()), BIO_free);
  require(buffer && write(buffer.get()) > 0);
  char* text = nullptr;
  const long size = BIO_get_mem_data(buffer.get(), &text);
  return {text, static_cast<size_t>(size)};
}

PublicKey public_part(const Key& key) {
  return PublicKey(write_text([&](BIO* to) { return i2d_PUBKEY_bio(to, key.get()); }));
}

}  // namespace

PublicKey PublicKey::from_pem(std::string_view pem) {
  return public_part(read_pem(pem, PEM_read_bio_PUBKEY,
                              "it holds no PEM public key; give the .pub file that `shoal keygen` wrote"));
}

std::string PublicKey::pem() const {
  return write_text([&](BIO* to) {
    return PEM_write_bio(to, PEM_STRING_PUBLIC, "", as_bytes(der_).data(), static_cast<long>(der_.size()));
  });
}

bool PublicKey::signs_digest() const {
  const Key key = decode(der_);
  return key && digest_for(key.get()) != nullptr;
}

bool PublicKey::verifies(ByteView message, ByteView signature) const {
  const Key key = decode(der_);
  const Digest digest(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  const bool valid =
      key && is_supported(key.get()) && digest &&
      EVP_DigestVerifyInit(digest.get(), nullptr, digest_for(key.get()), nullptr, key.get()) == 1 &&
      EVP_DigestVerify(digest.get(), signature.data(), signature.size(), message.data(), message.size()) == 1;
  ERR_clear_error();
  return valid;
}

PrivateKey::PrivateKey(Key key) : key_(std::move(key)), public_key_(public_part(key_)) {}

PrivateKey::PrivateKey(PublicKey public_key, Signer signer)
    : signer_(std::move(signer)), public_key_(std::move(public_key)) {}

PrivateKey PrivateKey::generate() {
  const Key key = adopt(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  require(key != nullptr);
  return PrivateKey(key);
}

PrivateKey PrivateKey::from_pem(std::string_view pem, std::string_view passphrase) {
  const std::string_view complaint =
      needs_passphrase(pem)
          ? "the passphrase does not open this key; check it"
          : "it holds no PEM private key; give the file that `shoal keygen` wrote, not the .pub";
  return PrivateKey(read_pem(pem, PEM_read_bio_PrivateKey, complaint, passphrase));
}

bool PrivateKey::needs_passphrase(std::string_view pem) {
  return pem.find("BEGIN ENCRYPTED PRIVATE KEY") != std::string_view::npos ||
         pem.find("Proc-Type: 4,ENCRYPTED") != std::string_view::npos;
}

PrivateKey PrivateKey::elsewhere(PublicKey public_key, Signer signer) {
  return {std::move(public_key), std::move(signer)};
}

std::string PrivateKey::pem(std::string_view passphrase) const {
  require(key_ != nullptr);
  const std::unique_ptr<PKCS8_PRIV_KEY_INFO, void (*)(PKCS8_PRIV_KEY_INFO*)> plain(EVP_PKEY2PKCS8(key_.get()),
                                                                                   PKCS8_PRIV_KEY_INFO_free);
  require(plain != nullptr);
  if (passphrase.empty())
    return write_text([&](BIO* to) { return PEM_write_bio_PKCS8_PRIV_KEY_INFO(to, plain.get()); });
  if (passphrase.size() >= PEM_BUFSIZE)
    fail(ErrorCode::usage, "a passphrase is limited to {} bytes; choose a shorter one", PEM_BUFSIZE - 1);
  const std::unique_ptr<X509_SIG, void (*)(X509_SIG*)> locked(
      PKCS8_encrypt(-1, EVP_aes_256_cbc(), passphrase.data(), static_cast<int>(passphrase.size()), nullptr,
                    /*saltlen=*/16, kPassphraseRounds, plain.get()),
      X509_SIG_free);
  require(locked != nullptr);
  return write_text([&](BIO* to) { return PEM_write_bio_PKCS8(to, locked.get()); });
}

Bytes PrivateKey::sign(ByteView message) const {
  if (signer_) return find_signature(public_key_, message, signer_(message));
  const Digest digest(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  Bytes signature(static_cast<size_t>(EVP_PKEY_get_size(key_.get())));
  size_t size = signature.size();
  require(digest &&
          EVP_DigestSignInit(digest.get(), nullptr, digest_for(key_.get()), nullptr, key_.get()) == 1 &&
          EVP_DigestSign(digest.get(), signature.data(), &size, message.data(), message.size()) == 1);
  signature.resize(size);
  return signature;
}

}  // namespace shoal

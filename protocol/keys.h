// Signature keys: ECDSA P-256, Ed25519, and RSA of 2048 bits or more. A key is immutable, and may be
// copied and used from any thread.
#pragma once

#include <functional>
#include <memory>

#include "protocol/hash.h"

struct evp_pkey_st;

namespace shoal {

// Kept as DER and decoded only to verify, since most runs of a client verify nothing.
class PublicKey {
 public:
  explicit PublicKey(std::string der) : der_(std::move(der)) {}
  // Throws `usage` if `pem` holds no public key of a supported kind.
  static PublicKey from_pem(std::string_view pem);

  const std::string& der() const { return der_; }
  std::string pem() const;
  Hash id() const { return sha256(as_bytes(der_)); }

  // Whether it signs the SHA-256 of a message. Ed25519 signs the message itself.
  bool signs_digest() const;

  // False too if the key itself is malformed or weak.
  bool verifies(ByteView message, ByteView signature) const;

  bool operator==(const PublicKey&) const = default;

 private:
  std::string der_;
};

class PrivateKey {
 public:
  // Gives the signature of a message, in one of the forms that elsewhere() lists. May be called from any
  // thread.
  using Signer = std::function<Bytes(ByteView message)>;

  static PrivateKey generate();
  // Throws `usage` if `pem` holds no private key of a supported kind that `passphrase` opens.
  static PrivateKey from_pem(std::string_view pem, std::string_view passphrase = {});
  static bool needs_passphrase(std::string_view pem);
  // A key that stays in a KMS or HSM. `signer` may give binary, hexadecimal or base64, and for ECDSA either
  // DER or r and s end to end.
  static PrivateKey elsewhere(PublicKey public_key, Signer signer);

  // Encrypted, unless `passphrase` is empty. Not for a key that is elsewhere.
  std::string pem(std::string_view passphrase = {}) const;
  PublicKey public_key() const { return public_key_; }
  // For a key that is elsewhere, throws what its signer throws, or `usage` if the signature does not verify.
  Bytes sign(ByteView message) const;

 private:
  explicit PrivateKey(std::shared_ptr<evp_pkey_st> key);
  PrivateKey(PublicKey public_key, Signer signer);

  std::shared_ptr<evp_pkey_st> key_;  // or else signer_
  Signer signer_;
  PublicKey public_key_;
};

}  // namespace shoal

// Signature keys: ECDSA P-256, Ed25519, and RSA of 2048 bits or more. A key is immutable, and may be
// copied and used from any thread.
#pragma once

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

  // False too if the key itself is malformed or weak.
  bool verifies(ByteView message, ByteView signature) const;

  bool operator==(const PublicKey&) const = default;

 private:
  std::string der_;
};

class PrivateKey {
 public:
  static PrivateKey generate();
  // Throws `usage` if `pem` holds no unencrypted private key of a supported kind.
  static PrivateKey from_pem(std::string_view pem);

  std::string pem() const;
  PublicKey public_key() const;
  Bytes sign(ByteView message) const;

 private:
  explicit PrivateKey(std::shared_ptr<evp_pkey_st> key) : key_(std::move(key)) {}

  std::shared_ptr<evp_pkey_st> key_;
};

}  // namespace shoal

// The envelope of key sets, channels and releases: payload bytes and signatures. All functions are pure.
#pragma once

#include <set>

#include "protocol/keys.h"

namespace shoal {

enum class DocumentType : uint32_t { key_set = 1, channel = 2, release = 3 };

// What a signature binds a payload to, so that it cannot be replayed as anything else.
struct Subject {
  DocumentType type{};
  std::string title;
  std::string name;  // a channel's name or a key set's number; empty for a release
};

class SignedDocument {
 public:
  // The bytes of a file that holds `payload`, signed by each of `keys`.
  static Bytes sign(const Subject& subject, ByteView payload, std::span<const PrivateKey> keys);

  // Reads the envelope and trusts nothing yet. Throws `damaged`, or `untrusted` for a newer format.
  static SignedDocument parse(ByteView file);

  Bytes encode() const;

  // Each replaces an earlier signature by the same key. add_signatures() takes those of `keys` that hold for
  // this document.
  void add_signature(const PrivateKey& key);
  void add_signatures(const SignedDocument& other, std::span<const PublicKey> keys);

  // The ids of those `keys` that signed the document as what it claims to be.
  std::set<Hash> signers(std::span<const PublicKey> keys) const;
  // Throws `untrusted` unless it claims to be `subject`.
  void check_subject(const Subject& subject) const;

  // Anyone could have written these two.
  const std::string& claimed_title() const { return subject_.title; }
  ByteView unverified_payload() const { return as_bytes(payload_); }

  // Throws `untrusted` unless the document is `subject` and `threshold` different `keys` signed it.
  // The view lives as long as this object.
  ByteView verified_payload(const Subject& subject, std::span<const PublicKey> keys,
                            size_t threshold = 1) const;

  // For a payload that something signed names by hash. Throws `damaged` if it has another hash.
  ByteView vouched_payload(const Hash& id) const;

 private:
  struct Signature {
    Hash key;
    std::string value;
  };

  void put(Signature signature);

  Subject subject_;
  std::string payload_;
  std::vector<Signature> signatures_;
};

}  // namespace shoal

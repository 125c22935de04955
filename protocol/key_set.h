// Who may sign for a title, and how that trust passes from one key set to the next. All functions are pure.
#pragma once

#include "protocol/signed_document.h"

namespace shoal {

struct KeySet {
  std::string title;                 // empty while only a bare public key is trusted
  uint32_t number = 0;               // 0 for trust that the host gave; a repository's sets count from 1
  std::vector<PublicKey> root_keys;  // sign key sets
  uint32_t root_threshold = 1;
  std::vector<PublicKey> signing_keys;         // sign channels and releases
  std::vector<PublicKey> former_signing_keys;  // what they signed may still start, where it is installed
  std::vector<Hash> revoked;                   // the ids of stolen keys, which never get a role again

  bool operator==(const KeySet&) const = default;
};

// The payload, without the title, and back. decode_key_set throws `damaged`.
Bytes encode_key_set(const KeySet& keys);
KeySet decode_key_set(ByteView payload, std::string title);

Subject subject_of(const KeySet& keys);
Bytes sign_key_set(const KeySet& keys, std::span<const PrivateKey> roots);

// The set after `trusted`, which both the old root keys and its own must have signed.
// Throws `untrusted` or `damaged`.
KeySet open_next_key_set(const KeySet& trusted, ByteView file);

// A repository's first set, checked only against itself: for publishers, who own the repository.
KeySet open_first_key_set(ByteView file);

// The newest of `key_set_files`, which an install stored in order, reached from one that the host's roots
// signed. Throws `untrusted` if there is none, if the title differs, or if the chain is broken.
KeySet verified_keys(const KeySet& host_trust, std::span<const Bytes> key_set_files);

// Throws `untrusted` unless a signing key that the title has, or ever had, signed the release: revocation
// never stops an installed release from starting.
void check_release_signer(const KeySet& keys, ByteView release_document);

}  // namespace shoal

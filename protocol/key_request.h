// A key set on its way round the holders of root keys, who need no network and no repository to sign it.
// It holds nothing secret, and does no I/O. One thread at a time.
#pragma once

#include "protocol/key_set.h"

namespace shoal {

class KeyRequest {
 public:
  // `current` is the set that `proposed` follows, or has only a title. Throws as check_succession() does.
  KeyRequest(KeySet current, KeySet proposed);
  // Throws `usage`.
  static KeyRequest parse(ByteView file);
  Bytes encode() const;

  // Only the repository can confirm current(), and does when the request is applied.
  const KeySet& current() const { return current_; }
  const KeySet& proposed() const { return proposed_; }

  // Throws `usage` unless `key` is a root of either set. A failure changes nothing.
  void sign(const PrivateKey& key);
  // Takes the signatures of a copy that went to another holder. Throws `usage` if it is another request.
  void merge(const KeyRequest& other);

  std::set<Hash> signers() const;
  // How many more of the roots of current() or proposed() must sign.
  size_t signatures_lacking(const KeySet& of) const;
  // The file for the repository. Throws `untrusted` while signatures are lacking.
  Bytes signed_key_set() const;

 private:
  std::vector<PublicKey> all_roots() const;

  KeySet current_;
  KeySet proposed_;
  SignedDocument document_;
};

}  // namespace shoal

// Seals and opens what a repository stores of a release, with AES-256-GCM. docs/sealed.md has the format.
// All functions are pure.
#pragma once

#include <map>

#include "protocol/offer.h"

namespace shoal {

// Gives the key of each of a title's sealed releases, and never leaves the studio.
struct StudioSecret {
  Hash value;

  static StudioSecret generate();
  ReleaseKey key_for(const Hash& salt) const;
  // Tells nothing of `description`.
  Hash salt_for(ByteView description) const;
};

// What a studio or a host lends to an operation.
struct HeldKeys {
  std::vector<StudioSecret> secrets;  // the first seals
  std::vector<ReleaseKey> keys;

  std::optional<ReleaseKey> find(const Seal& seal) const;
};

// A release's own key, and those of the earlier ones that it may draw on. A plain release has an empty ring,
// which lets all bytes pass as they are.
class KeyRing {
 public:
  KeyRing() = default;
  explicit KeyRing(const ReleaseKey& own);
  // From what wrap() gave. Throws `damaged`.
  KeyRing(const ReleaseKey& own, ByteView wrapped);

  const std::optional<ReleaseKey>& own() const { return own_; }
  void add(const ReleaseKey& key) { keys_.emplace(key.id(), key); }
  void add(const KeyRing& other) { keys_.insert(other.keys_.begin(), other.keys_.end()); }
  std::optional<ReleaseKey> find(const Seal& seal) const;
  bool opens(const Offer& offer) const { return !offer.seal || find(*offer.seal); }

  // The other keys, sealed under its own. Throws `usage` if they are too many.
  Bytes wrap() const;
  // Goes into the release's header, so that its public id confirms no guess at its content.
  std::string blinding() const;

  // Both give their input, or a view of `buffer`. Sealing the same bytes again gives the same result.
  ByteView seal(ByteView plain, Bytes& buffer) const;
  // Throws `damaged` if the piece was tampered with. What no key of the ring sealed passes as it is, since a
  // sealed release may draw on plain ones; the caller checks the result by hash in either case.
  ByteView open(ByteView stored, Bytes& buffer) const;

 private:
  std::optional<ReleaseKey> own_;
  std::map<uint64_t, ReleaseKey> keys_;
};

// Encrypts or decrypts a piece of a release's torrent in place. It has no room for a tag, and needs none,
// since its chunks' ids check it. `records` are those chunks' ids and sizes, and must fit the plain bytes.
void toggle_piece(const ReleaseKey& key, ByteView records, MutableBytes piece);

}  // namespace shoal

// Decides a new release's key, and which earlier releases it may draw on.
#pragma once

#include "engine/publish/build_tree.h"
#include "engine/publish/own_repository.h"
#include "engine/publish/publisher.h"
#include "protocol/seal.h"

namespace shoal {

struct Sealing {
  std::optional<Seal> seal;  // nothing for a plain release
  KeyRing keys;
};

// Seals if the context holds a secret. `existing` is what the channel has under the same version. Changes
// nothing. Throws `usage` if the title is sealed and the secret is missing or wrong, and as Source does.
Sealing plan_sealing(Context& context, OwnRepository& repository, const OfferRequest& request,
                     const std::string& after, const BuildTree& tree, const std::optional<Offer>& existing);

// Every offer in the history of every channel, as far as those can be read.
std::vector<Offer> list_all_offers(OwnRepository& repository);

// The keys that anyone can have, because one of `offers` is unlocked. Throws as Source does.
KeyRing published_keys(Context& context, OwnRepository& repository, std::span<const Offer> offers);

// A patch tells of the release that it starts from, so it must not start from one that is still a secret to
// those who can open its end.
inline bool may_patch_from(const Offer& from, const KeyRing& to) {
  return !from.is_locked() || to.opens(from);
}

// `offer` with the key that the ring has for it, for reading. It must never reach a channel.
inline Offer readable_with(const KeyRing& keys, Offer offer) {
  if (offer.is_locked()) offer.key = keys.find(offer.seal.value());
  return offer;
}

}  // namespace shoal

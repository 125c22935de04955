#include "engine/seal/device_keys.h"

#include "engine/repository/remote_release.h"

namespace shoal {
namespace {

std::vector<Offer> kept_offers(const State& state) {
  std::vector<Offer> offers;
  for (const auto* kept : {&state.installed, &state.previous, &state.confirmed, &state.staged}) {
    if (kept->has_value()) offers.push_back(kept->value());
  }
  return offers;
}

void add_known_key(Offer& offer, std::span<const Offer> known, const Context* context) {
  if (context != nullptr) offer.key = find_key(*context, offer);
  for (const Offer& other : known) {
    if (offer.is_locked() && other.seal == offer.seal) offer.key = other.key;
  }
}

}  // namespace

Channel with_known_keys(Channel channel, const State& state, const Context* context) {
  const std::vector<Offer> kept = kept_offers(state);
  for (Offer& offer : channel.offers) add_known_key(offer, kept, context);
  return channel;
}

Offer with_key(Context& context, Source& source, const State& state, const Channel& channel, Offer offer) {
  if (!offer.is_locked()) return offer;
  std::vector<Offer> known = kept_offers(state);
  for (Offer& other : with_known_keys(channel, state, &context).offers) known.push_back(std::move(other));
  add_known_key(offer, known, &context);
  for (const Offer& later : known) {
    if (offer.is_locked() && later.key && later.channel == offer.channel &&
        later.first_sequence > offer.first_sequence)
      offer.key = RemoteRelease(context, source, later).keys().find(offer.seal.value());
  }
  return offer;
}

}  // namespace shoal

// Which of a channel's offers is for one device. All functions are pure.
#pragma once

#include "protocol/channel.h"
#include "protocol/requirements.h"

namespace shoal {

struct Device {
  std::string id;
  HostVersions host;
  std::optional<Offer> installed;
  std::vector<Hash> quarantined;  // releases that failed here
  std::vector<Hash> had;          // other releases that it ran, whose hotfixes it gets first
};

// From 0 to kEveryone - 1. A device is in a rollout whose share is above its place.
uint32_t place_of(std::string_view device_id, const Hash& cohort);

struct Choice {
  std::optional<Offer> offer;  // the installed one, if nothing better is on offer
  std::string refusal;         // why the first offer was passed over, if it was
  bool host_is_too_old = false;
  std::optional<Offer> locked;  // that the device would take instead, if it had the key
};

Choice choose_offer(const Channel& channel, const Device& device);

// Whether `channel`, which must be the one that `offer` came from, has a minimum version above it.
inline bool is_forbidden(const Channel& channel, const Offer& offer) {
  return offer.first_sequence < channel.min_sequence;
}

}  // namespace shoal

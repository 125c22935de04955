#include "protocol/choice.h"

#include <algorithm>

#include "protocol/error.h"

namespace shoal {
namespace {

bool holds(std::span<const Hash> releases, const Hash& release) {
  return std::ranges::count(releases, release) > 0;
}

bool is_reached(const Channel& channel, const Offer& offer, const Device& device) {
  const auto found = channel.rollouts.find(offer.version);
  if (found == channel.rollouts.end()) return true;
  const Rollout& rollout = found->second;
  const auto has_installed = [&](const Hash& release) {
    return device.installed && device.installed->release == release;
  };
  return has_installed(offer.release) || place_of(device.id, rollout.cohort) < rollout.share ||
         std::ranges::any_of(rollout.replaces, [&](const Hash& release) {
           return has_installed(release) || holds(device.had, release) || holds(device.quarantined, release);
         });
}

}  // namespace

uint32_t place_of(std::string_view device_id, const Hash& cohort) {
  return static_cast<uint32_t>(sha256(as_bytes(cohort.raw() + std::string(device_id))).prefix() % kEveryone);
}

Choice choose_offer(const Channel& channel, const Device& device) {
  const std::optional<Offer>& installed = device.installed;
  const bool may_stay = installed && installed->channel == channel.offers.front().channel &&
                        !find_misfit(installed->requirements, device.host) &&
                        !is_forbidden(channel, *installed);
  Choice choice;
  const auto refuse = [&](const Offer& offer, std::string_view reason) {
    if (choice.refusal.empty()) choice.refusal = fmt::format("version {} {}", offer.version, reason);
  };
  bool passed_quarantined = false;
  for (const Offer& offer : channel.offers) {
    if (!is_reached(channel, offer, device)) {
      refuse(offer, "is not rolled out to this device");
    } else if (const auto misfit = find_misfit(offer.requirements, device.host)) {
      refuse(offer, misfit->reason);
      choice.host_is_too_old = choice.host_is_too_old || misfit->host_is_too_old;
    } else if (may_stay && holds(device.quarantined, offer.release)) {
      refuse(offer, "failed on this device");
      passed_quarantined = true;
    } else if (offer.is_locked()) {
      if (!choice.locked) choice.locked = offer;
    } else {
      // What lies behind a release that failed here was left for older hosts, and is no step forward.
      const bool stays = passed_quarantined && offer.first_sequence < installed->first_sequence &&
                         !holds(channel.withdrawn, installed->release);
      choice.offer = stays ? *installed : offer;
      return choice;
    }
  }
  if (may_stay) choice.offer = installed;
  return choice;
}

}  // namespace shoal

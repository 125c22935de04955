#include "engine/publish/sealing.h"

#include <algorithm>
#include <iterator>

#include "engine/repository/objects.h"
#include "engine/repository/remote_release.h"
#include "protocol/names.h"

namespace shoal {
namespace {

// Differs between any two releases, even of two repositories with one title, so that no key that is out is
// used again. It stays the same while a failed publish is repeated, unless the forerunner changes: the
// layout that the first attempt left behind holds that one's key.
Bytes describe(const OwnRepository& repository, const OfferRequest& request, const BuildTree& tree,
               const std::optional<Offer>& forerunner) {
  const Channel* channel = repository.channel(request.channel);
  Hasher hasher;
  hasher.add(as_bytes(fmt::format("{}\n{}\n{}\n{}\n", repository.require_keys().title, request.channel,
                                  request.version, channel == nullptr ? "" : channel->history.id.hex())));
  hasher.add(as_bytes(fmt::format("{}\n{}\n{}\n", repository.name(), repository.require_keys().number,
                                  forerunner ? forerunner->release.hex() : "")));
  hasher.add(encode_entries(tree.entries));
  for (const ScanFile& file : tree.files) hasher.add(as_bytes(fmt::format("{}\n", file.info.modified_ns)));
  return to_bytes(hasher.finish().bytes);
}

bool is_sealed(const Offer& offer) {
  return offer.seal.has_value();
}

void check_secret(const OwnRepository& repository, const HeldKeys& held, std::span<const Offer> offers) {
  const auto is_ours = [&](const Offer& offer) { return offer.seal && held.find(*offer.seal); };
  if (std::ranges::none_of(offers, is_sealed) || std::ranges::any_of(offers, is_ours)) return;
  if (held.secrets.empty()) {
    fail(ErrorCode::usage, "{} holds a sealed title, and this would publish plain bytes; give its --secret",
         repository.name());
  }
  fail(ErrorCode::usage,
       "this secret sealed no release of {}; give the title's own, or to change it give the new one and then "
       "the old",
       repository.name());
}

// A channel that a revoked key signed counts as missing, but still shows that the title is sealed.
void refuse_plain_after_revocation(const OwnRepository& repository) {
  for (const std::string& name : repository.channel_names()) {
    if (repository.channel(name) != nullptr) continue;
    Channel refused;
    catch_error(ErrorCode::damaged, [&] {
      refused =
          decode_channel(SignedDocument::parse(*repository.file(channel_path(name))).unverified_payload());
    });
    if (std::ranges::none_of(refused.offers, is_sealed)) continue;
    fail(ErrorCode::usage,
         "{} held a sealed title until its key was revoked, and this would publish plain bytes; give its "
         "--secret, or if a thief sealed it delete {}",
         repository.name(), channel_path(name));
  }
}

// The locked release whose key the new one's is to open.
std::optional<Offer> locked_forerunner(const Context& context, OwnRepository& repository,
                                       const std::string& channel_name, const std::string& after) {
  const Channel* channel = repository.channel(channel_name);
  if (after == "none") return std::nullopt;
  if (!after.empty()) {
    const auto own = channel == nullptr ? std::nullopt : find_version(repository.source(), *channel, after);
    return own ? own : repository.require_version(after, "");
  }
  if (channel == nullptr || !channel->offers.front().is_locked()) return std::nullopt;
  if (std::ranges::all_of(channel->offers, &Offer::is_locked)) return channel->offers.front();
  // Players have something to play, so this may be a hotfix that is unlocked before that launch.
  context.log(LogLevel::warning,
              "version {0} is still locked, so this one shares nothing with it and cannot reveal it; a "
              "successor of {0} needs --after {0}",
              channel->offers.front().version);
  return std::nullopt;
}

}  // namespace

std::vector<Offer> list_all_offers(OwnRepository& repository) {
  std::vector<Offer> offers;
  for (const auto& named : repository.channels()) {
    std::ranges::copy(named.second.offers, std::back_inserter(offers));
    catch_error(ErrorCode::unavailable, [&] {
      walk_history(repository.source(), named.second, [&](const Offer& offer) {
        offers.push_back(offer);
        return true;
      });
    });
  }
  return offers;
}

KeyRing published_keys(Context& context, OwnRepository& repository, std::span<const Offer> offers) {
  KeyRing keys;
  for (const Offer& offer : offers) {
    // A ring holds the rings of all its keys.
    if (!offer.key || keys.opens(offer)) continue;
    keys.add(*offer.key);
    catch_error(ErrorCode::unavailable,
                [&] { keys.add(RemoteRelease(context, repository.source(), offer).keys()); });
  }
  return keys;
}

Sealing plan_sealing(Context& context, OwnRepository& repository, const OfferRequest& request,
                     const std::string& after, const BuildTree& tree, const std::optional<Offer>& existing) {
  const HeldKeys held{context.held_keys ? context.held_keys->secrets : std::vector<StudioSecret>()};
  const std::vector<Offer> offers = list_all_offers(repository);
  check_secret(repository, held, offers);
  if (held.secrets.empty()) {
    if (!after.empty()) fail(ErrorCode::usage, "--after is for sealed releases; give --secret too");
    refuse_plain_after_revocation(repository);
    return {};
  }
  if (existing) {
    if (!existing->seal)
      fail(ErrorCode::usage, "version {} was published unsealed; choose a new version", existing->version);
    return {existing->seal, RemoteRelease(context, repository.source(), *existing).keys()};
  }

  const StudioSecret& secret = held.secrets.front();
  const auto forerunner = locked_forerunner(context, repository, request.channel, after);
  const Hash salt = secret.salt_for(describe(repository, request, tree, forerunner));
  const ReleaseKey key = secret.key_for(salt);
  Sealing sealing{Seal{salt, key.id()}, KeyRing(key)};
  sealing.keys.add(published_keys(context, repository, offers));
  if (forerunner) sealing.keys.add(RemoteRelease(context, repository.source(), *forerunner).keys());
  return sealing;
}

}  // namespace shoal

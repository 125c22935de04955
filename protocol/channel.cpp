#include "protocol/channel.h"

#include "protocol/signed_document.h"
#include "protocol/wire.h"

namespace shoal {
namespace {

std::vector<std::string> urls_in(const google::protobuf::RepeatedPtrField<std::string>& urls) {
  require_valid(column_length("channel", urls) <= limits::kMirrors, "channel");
  for (const std::string& url : urls) require_valid(url.size() <= limits::kUrlSize, "channel");
  return {urls.begin(), urls.end()};
}

std::vector<Hash> releases_in(const google::protobuf::RepeatedPtrField<std::string>& ids) {
  require_valid(column_length("channel", ids) <= limits::kOffers, "channel");
  std::vector<Hash> releases;
  for (const std::string& id : ids) releases.push_back(Hash::from_raw(id));
  return releases;
}

using WireRollouts = google::protobuf::RepeatedPtrField<wire::Rollout>;

Rollouts rollouts_in(const WireRollouts& messages) {
  require_valid(column_length("channel", messages) <= limits::kOffers, "channel");
  Rollouts rollouts;
  for (const auto& message : messages)
    rollouts[message.version()] = {message.share(), Hash::from_raw(message.cohort()),
                                   releases_in(message.replaces())};
  return rollouts;
}

void add_rollouts(const Rollouts& rollouts, WireRollouts* messages) {
  for (const auto& [version, rollout] : rollouts) {
    wire::Rollout* message = messages->Add();
    message->set_version(version);
    message->set_share(rollout.share);
    message->set_cohort(rollout.cohort.raw());
    for (const Hash& release : rollout.replaces) message->add_replaces(release.raw());
  }
}

}  // namespace

Bytes sign_channel(const Channel& channel, const std::string& name, const std::string& title,
                   const PrivateKey& key) {
  wire::Channel message;
  message.set_key_set(channel.position.key_set);
  message.set_sequence(channel.position.sequence);
  for (const Offer& offer : channel.offers) to_wire(offer, message.add_offers());
  for (const std::string& mirror : channel.mirrors) message.add_mirrors(mirror);
  for (const std::string& tracker : channel.trackers) message.add_trackers(tracker);
  message.set_peers_off(channel.peers_off);
  add_rollouts(channel.rollouts, message.mutable_rollouts());
  for (const Hash& release : channel.withdrawn) message.add_withdrawn(release.raw());
  message.set_min_version(channel.min_version);
  message.set_min_sequence(channel.min_sequence);
  message.set_expires_at(channel.expires_at);
  message.set_lifetime(channel.lifetime);
  to_wire(channel.history, message.mutable_history());
  return SignedDocument::sign({DocumentType::channel, title, name}, serialize(message), {&key, 1});
}

Channel open_channel(ByteView file, const std::string& name, const KeySet& keys) {
  const auto document = SignedDocument::parse(file);
  Channel channel =
      decode_channel(document.verified_payload({DocumentType::channel, keys.title, name}, keys.signing_keys));
  // Otherwise a stolen signing key could claim a position that no later key set would pass.
  if (channel.position.key_set > keys.number) {
    fail(ErrorCode::untrusted,
         "channel '{}' names key set {}, which the source does not have; try again later", name,
         channel.position.key_set);
  }
  uint64_t highest = std::max(channel.position.sequence, channel.min_sequence);
  for (const Offer& offer : channel.offers) highest = std::max(highest, offer.first_sequence);
  if (highest > last_sequence(channel.position.key_set)) {
    fail(ErrorCode::untrusted,
         "channel '{}' names sequence {}, which is beyond its key set; its key may be stolen", name, highest);
  }
  return channel;
}

Channel decode_channel(ByteView payload) {
  const auto message = parse_message<wire::Channel>(payload, "channel");
  Channel channel{.position = {message.key_set(), message.sequence()},
                  .mirrors = urls_in(message.mirrors()),
                  .history = from_wire(message.history()),
                  .trackers = urls_in(message.trackers()),
                  .peers_off = message.peers_off(),
                  .rollouts = rollouts_in(message.rollouts()),
                  .withdrawn = releases_in(message.withdrawn()),
                  .min_version = message.min_version(),
                  .min_sequence = message.min_sequence(),
                  .expires_at = message.expires_at(),
                  .lifetime = message.lifetime()};
  for (const auto& offer : message.offers()) channel.offers.push_back(from_wire(offer));

  require_valid(!channel.offers.empty() && channel.offers.size() <= limits::kOffers, "channel");
  return channel;
}

Bytes encode_history(const HistoryPage& page) {
  wire::HistoryPage message;
  for (const Offer& offer : page.offers) to_wire(offer, message.add_offers());
  for (const Offer& offer : page.lineup) to_wire(offer, message.add_lineup());
  add_rollouts(page.rollouts, message.mutable_rollouts());
  if (page.older) to_wire(*page.older, message.mutable_older());
  return serialize(message);
}

HistoryPage decode_history(ByteView object) {
  const auto message = parse_message<wire::HistoryPage>(object, "history");
  HistoryPage page{.rollouts = rollouts_in(message.rollouts())};
  for (const auto& offer : message.lineup()) page.lineup.push_back(from_wire(offer));
  for (const auto& offer : message.offers()) page.offers.push_back(from_wire(offer));
  require_valid(!page.offers.empty() && page.offers.size() <= HistoryPage::kCapacity &&
                    page.lineup.size() <= limits::kOffers,
                "history");
  if (message.has_older()) page.older = from_wire(message.older());
  return page;
}

}  // namespace shoal

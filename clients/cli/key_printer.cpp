#include "clients/cli/key_printer.h"

#include <algorithm>

#include "clients/cli/json.h"
#include "clients/cli/printer.h"
#include "engine/sources/clock.h"
#include "protocol/text.h"
#include "protocol/time_text.h"

namespace shoal::cli {
namespace {

using Ids = std::vector<std::string>;

Ids ids_of(const std::vector<PublicKey>& keys) {
  Ids ids;
  for (const PublicKey& key : keys) ids.push_back(short_id(key.id()));
  return ids;
}

template <typename Hashes>
Ids shortened(const Hashes& hashes) {
  Ids ids;
  for (const Hash& id : hashes) ids.push_back(short_id(id));
  return ids;
}

Json to_json(const KeySet& keys) {
  return {{"title", keys.title},
          {"key_set", keys.number},
          {"threshold", keys.root_threshold},
          {"roots", ids_of(keys.root_keys)},
          {"signers", ids_of(keys.signing_keys)},
          {"former_signers", ids_of(keys.former_signing_keys)},
          {"revoked", shortened(keys.revoked)}};
}

std::string lines_of(std::string_view role, const Ids& ids, const Ids& before) {
  std::string text;
  for (const std::string& id : ids)
    text += fmt::format("  {:<8} {}{}\n", role, id, std::ranges::count(before, id) > 0 ? "" : "  (new)");
  for (const std::string& id : before) {
    if (std::ranges::count(ids, id) == 0) text += fmt::format("  no longer a {}: {}\n", role, id);
  }
  return text;
}

// Marks what differs from `before`.
std::string to_text(const KeySet& keys, const KeySet& before) {
  return fmt::format("Key set {} of title '{}'. To change it takes {} of {}.\n", keys.number,
                     printable(keys.title), keys.root_threshold,
                     count_of(keys.root_keys.size(), "root key")) +
         lines_of("root", ids_of(keys.root_keys), ids_of(before.root_keys)) +
         lines_of("signer", ids_of(keys.signing_keys), ids_of(before.signing_keys)) +
         lines_of("revoked", shortened(keys.revoked), shortened(before.revoked));
}

Json to_json(const std::string& name, const Channel& channel) {
  return {{"channel", name},
          {"state", has_expired(channel, seconds_since_1970()) ? "expired" : "valid"},
          {"version", channel.offers.front().version},
          {"expires_at", channel.expires_at == 0 ? Json() : Json(format_time(channel.expires_at))}};
}

std::string to_text(const std::string& name, const Channel& channel) {
  if (has_expired(channel, seconds_since_1970())) {
    return fmt::format("Players refuse channel {}: it expired at {}. Run `shoal refresh`.\n", name,
                       format_time(channel.expires_at));
  }
  return fmt::format(
      "Channel {} offers {}, and {}.\n", name, printable(channel.offers.front().version),
      channel.expires_at == 0 ? "does not expire" : "is valid until " + format_time(channel.expires_at));
}

// Why players refuse a channel, as a word and in full.
std::pair<std::string, std::string> refusal_of(const ChannelStanding& standing) {
  const std::string keep = fmt::format("`shoal keys resign --keep-channel {}`", standing.name);
  if (standing.signer == Signer::revoked)
    return {"revoked", "a revoked key signed it. Publish to it anew, or if it is your own work run " + keep};
  if (standing.signer == Signer::removed)
    return {"removed", "a removed key signed it. If it is your own work, run " + keep};
  return {"invalid", "it is forged or damaged. Restore its file from a backup, or delete it and publish"};
}

}  // namespace

std::string format_new_key(const Arguments& arguments, const std::string& public_file, const PublicKey& key,
                           bool is_encrypted) {
  const std::string& file = arguments.signing.key;
  if (arguments.json) {
    return json_line({{"key", file},
                      {"public_key", public_file},
                      {"id", short_id(key.id())},
                      {"encrypted", is_encrypted}});
  }
  return fmt::format("Wrote {}{} and {}, with the id {}. Keep the first secret and backed up.\n",
                     printable(file), is_encrypted ? " (encrypted)" : "", printable(public_file),
                     short_id(key.id()));
}

std::string format_keys(const Arguments& arguments, const KeyReport& report) {
  Json fields = to_json(report.keys);
  Json& channels = fields["channels"] = Json::array();
  std::string text = to_text(report.keys, report.keys);
  for (const ChannelStanding& standing : report.channels) {
    if (standing.channel) {
      channels.push_back(to_json(standing.name, *standing.channel));
      text += to_text(standing.name, *standing.channel);
    } else {
      const auto [word, reason] = refusal_of(standing);
      channels.push_back({{"channel", standing.name}, {"state", word}});
      text += fmt::format("Players refuse channel {}: {}.\n", standing.name, reason);
    }
  }
  return arguments.json ? json_line(fields) : text;
}

std::string format_request(const Arguments& arguments, const KeyRequest& request) {
  const size_t of_present = request.signatures_lacking(request.current());
  const size_t of_new = request.signatures_lacking(request.proposed());
  const Ids signers = shortened(request.signers());
  // For holders to compare by another way than the one by which the file came.
  const std::string fingerprint =
      sha256(sign_key_set(request.proposed(), {})).hex().substr(0, 2 * kShortIdSize);
  if (arguments.json) {
    Json fields = to_json(request.proposed());
    fields.update({{"fingerprint", fingerprint},
                   {"signed_by", signers},
                   {"lacking", {{"present_roots", of_present}, {"new_roots", of_new}}}});
    return json_line(fields);
  }
  std::string text =
      fmt::format("Request {} is for this:\n", fingerprint) + to_text(request.proposed(), request.current());
  for (const std::string& id : signers) text += fmt::format("Signed by {}.\n", id);
  if (of_present > 0 && (of_present != of_new || request.current().root_keys != request.proposed().root_keys))
    text += fmt::format("It needs {} more of the present root keys.\n", of_present);
  if (of_new > 0) text += fmt::format("It needs {} more of the root keys listed above.\n", of_new);
  return text + (of_present + of_new > 0 ? "Their holders run `shoal keys sign` on it.\n"
                                         : "It is ready for `shoal keys apply`.\n");
}

std::string format_refreshed(const Arguments& arguments, const std::map<std::string, Channel>& channels) {
  Json list = Json::array();
  std::string text;
  for (const auto& [name, channel] : channels) {
    list.push_back(to_json(name, channel));
    text += to_text(name, channel);
  }
  return arguments.json ? json_line({{"channels", list}}) : text;
}

}  // namespace shoal::cli

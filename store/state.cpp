#include "store/state.h"

#include "store/record.h"

namespace shoal {

std::optional<Channel> State::last_channel() const {
  const auto seen = seen_channels.find(channel);
  if (seen == seen_channels.end()) return std::nullopt;
  return decode_channel(seen->second);
}

Permissions State::permissions() const {
  const auto holds_token = [](const std::string& url) {
    return url.find_first_of("?@") != std::string::npos;
  };
  return holds_token(source) || std::ranges::any_of(mirrors, holds_token) ? Permissions::secret
                                                                          : Permissions::plain;
}

Bytes encode_state(const State& state) {
  wire::State message;
  message.set_format(limits::kFormatVersion);
  message.set_source(state.source);
  add_strings(state.mirrors, message.mutable_mirrors());
  add_strings(state.title_urls, message.mutable_title_urls());
  message.set_ca_file(state.ca_file);
  message.set_channel(state.channel);
  message.set_device_id(state.device_id);
  for (const auto& [name, version] : state.host) message.add_host(fmt::format("{}={}", name, version));
  add_strings(state.groups.words, message.mutable_group_words());
  add_strings(state.groups.dropped, message.mutable_dropped_groups());
  add_strings(state.bases, message.mutable_bases());
  if (state.retain_limit) message.set_retain_limit(*state.retain_limit);
  for (const Bytes& file : state.key_set_files) message.add_key_set_files(std::string(as_text(file)));
  for (const PublicKey& key : state.trusted_roots) message.add_trusted_roots(key.der());
  message.set_title(state.keys.title);
  message.set_keys(std::string(as_text(encode_key_set(state.keys))));
  message.set_keys_checked_at(state.keys_checked_at);
  for (const auto& [name, payload] : state.seen_channels) {
    auto* seen = message.add_seen_channels();
    seen->set_name(name);
    seen->set_payload(std::string(as_text(payload)));
  }
  if (state.installed) to_wire(*state.installed, message.mutable_installed());
  if (state.previous) to_wire(*state.previous, message.mutable_previous());
  if (state.confirmed) to_wire(*state.confirmed, message.mutable_confirmed());
  if (state.staged) to_wire(*state.staged, message.mutable_staged());
  message.set_stage_complete(state.stage_complete);
  message.set_stage_defers(state.stage_defers);
  message.set_pinned_version(state.pinned_version);
  message.set_rolled_back(state.rolled_back);
  return encode_record(message);
}

std::optional<State> read_state(FileSystem& fs, const Path& path) {
  const auto message = read_record<wire::State>(fs, path);
  if (!message) return std::nullopt;
  if (message->format() != limits::kFormatVersion) {
    fail(ErrorCode::usage, "{} has format {} and this Shoal reads format {}; upgrade Shoal", to_utf8(path),
         message->format(), limits::kFormatVersion);
  }
  State state{.source = message->source(),
              .mirrors = to_strings(message->mirrors()),
              .title_urls = to_strings(message->title_urls()),
              .ca_file = message->ca_file(),
              .channel = message->channel(),
              .device_id = message->device_id(),
              .host = to_host_versions(to_strings(message->host())),
              .groups = {to_strings(message->group_words()), to_strings(message->dropped_groups())},
              .bases = to_strings(message->bases()),
              .keys = decode_key_set(as_bytes(message->keys()), message->title()),
              .keys_checked_at = message->keys_checked_at(),
              .stage_complete = message->stage_complete(),
              .stage_defers = message->stage_defers(),
              .pinned_version = message->pinned_version(),
              .rolled_back = message->rolled_back()};
  for (const auto& seen : message->seen_channels())
    state.seen_channels[seen.name()] = to_bytes(as_bytes(seen.payload()));
  for (const std::string& file : message->key_set_files())
    state.key_set_files.push_back(to_bytes(as_bytes(file)));
  for (const std::string& der : message->trusted_roots()) state.trusted_roots.emplace_back(der);
  if (message->has_retain_limit()) state.retain_limit = message->retain_limit();
  if (message->has_installed()) state.installed = from_wire(message->installed());
  if (message->has_previous()) state.previous = from_wire(message->previous());
  if (message->has_confirmed()) state.confirmed = from_wire(message->confirmed());
  if (message->has_staged()) state.staged = from_wire(message->staged());
  return state;
}

}  // namespace shoal

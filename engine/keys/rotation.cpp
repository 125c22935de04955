#include "engine/keys/rotation.h"

#include <algorithm>

#include "engine/publish/own_repository.h"
#include "engine/sources/refusal.h"
#include "protocol/names.h"

namespace shoal {
namespace {

// A thief, or a rotation that was cut short, leaves channels that no other command would open.
constexpr EditOptions kTolerant{.skips_refused_channels = true};

// As they were read: none that this edit has saved.
std::vector<Bytes> key_set_files(const OwnRepository& repository) {
  std::vector<Bytes> files;
  for (uint32_t number = 1; const Bytes* file = repository.file(key_set_path(number)); ++number)
    files.push_back(*file);
  return files;
}

KeySet stored_key_set(const OwnRepository& repository, uint32_t number) {
  const auto document = SignedDocument::parse(*repository.file(key_set_path(number)));
  return decode_key_set(document.unverified_payload(), document.claimed_title());
}

// The channel as it should go on under the newest key set, if it should.
std::optional<Channel> channel_to_carry(const OwnRepository& repository, const std::string& name,
                                        bool is_kept) {
  const KeySet& keys = repository.require_keys();
  const Bytes& file = *repository.file(channel_path(name));
  std::optional<Channel> channel;
  const Signer signer = signer_of(file, keys);
  if (signer == Signer::present) refusal_from([&] { channel = open_channel(file, name, keys); });
  if (channel || keys.number == 1 || (signer != Signer::removed && !is_kept)) return channel;

  // A key that was removed before the last rotation is worth no more than a stolen one.
  KeySet before = stored_key_set(repository, keys.number - 1);
  if (is_kept) before.signing_keys = keys.former_signing_keys;
  const auto refusal = refusal_from([&] { channel = open_channel(file, name, before); });
  if (refusal && is_kept) {
    fail(ErrorCode::untrusted, "channel {} cannot be kept: {}. Restore its file from a backup first", name,
         refusal->what());
  }
  return channel;
}

KeyReport resign(OwnRepository& repository, const Resigning& resigning) {
  KeyReport report{repository.require_keys()};
  for (const std::string& name : resigning.kept_channels) {
    if (!repository.channel_names().contains(name))
      fail(ErrorCode::no_release, "{} has no channel {} to keep; check its name", repository.name(), name);
  }
  if (resigning.key) repository.check_signer(*resigning.key);
  for (const std::string& name : repository.channel_names()) {
    const Bytes& file = *repository.file(channel_path(name));
    const auto channel =
        channel_to_carry(repository, name, std::ranges::count(resigning.kept_channels, name) > 0);
    if (!channel) {
      report.channels.push_back({name, signer_of(file, report.keys)});
      continue;
    }
    if (channel->position.key_set == report.keys.number) {
      repository.purge(channel_path(name));
    } else if (resigning.key) {
      repository.save_channel(name, *channel, *resigning.key);
    } else {
      fail(ErrorCode::usage, "channel {} must be signed anew; name a signing key of key set {} with --key",
           name, report.keys.number);
    }
    report.channels.push_back({name, Signer::present, *repository.channel(name)});
  }
  repository.purge(key_set_path(report.keys.number));
  return report;
}

}  // namespace

KeyReport list_keys(Context& context, const RepositoryAddress& address) {
  const OwnRepository repository(context, address, kTolerant);
  KeyReport report{repository.require_keys()};
  for (const std::string& name : repository.channel_names()) {
    const Channel* channel = repository.channel(name);
    report.channels.push_back({name, signer_of(*repository.file(channel_path(name)), report.keys),
                               channel == nullptr ? std::nullopt : std::optional(*channel)});
  }
  return report;
}

KeyRequest request_first_keys(Context& context, const RepositoryAddress& address, const std::string& title,
                              const KeyChange& change) {
  check_label(title, "title");
  const OwnRepository repository(context, address, kTolerant);
  if (repository.keys())
    fail(ErrorCode::usage, "{} has keys already; change them with `shoal keys rotate`", repository.name());
  const KeySet none{.title = title};
  return {none, next_key_set(none, change)};
}

KeyRequest request_next_keys(Context& context, const RepositoryAddress& address, const KeySet& trust,
                             const KeyChange& change) {
  const OwnRepository repository(context, address, kTolerant);
  const KeySet& current = repository.require_keys();
  if (current.number <= trust.number ||
      refusal_from([&] { verified_keys(trust, key_set_files(repository)); })) {
    fail(ErrorCode::untrusted,
         "the key sets in {} are not those that --trust leads to; check the title file, or restore keys/ "
         "from a backup",
         repository.name());
  }
  return {current, next_key_set(current, change)};
}

KeyReport apply_key_request(Context& context, const RepositoryAddress& address, const KeyRequest& request,
                            const Resigning& resigning) {
  const Bytes file = request.signed_key_set();
  KeyReport report;
  const auto edit = [&](OwnRepository& repository) {
    const KeySet current = repository.keys().value_or(KeySet{.title = request.proposed().title});
    if (current == request.current()) {
      repository.save_key_set(file);
    } else if (current != request.proposed()) {
      fail(ErrorCode::usage,
           "{} is at key set {} of title '{}', which this request does not follow; make a new one",
           repository.name(), current.number, current.title);
    }
    report = resign(repository, resigning);
  };
  EditOptions options = kTolerant;
  options.may_create = request.current().number == 0;
  edit_repository(context, address, edit, options);
  return report;
}

KeyReport resign_channels(Context& context, const RepositoryAddress& address, const Resigning& resigning) {
  KeyReport report;
  edit_repository(
      context, address, [&](OwnRepository& repository) { report = resign(repository, resigning); },
      kTolerant);
  return report;
}

}  // namespace shoal

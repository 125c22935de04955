#include "engine/publish/own_repository.h"

#include <utility>

#include "engine/repository/objects.h"
#include "engine/sources/refusal.h"
#include "protocol/edition.h"
#include "protocol/limits.h"
#include "protocol/names.h"

namespace shoal {

OwnRepository::OwnRepository(Context& context, const RepositoryAddress& address, EditOptions options)
    : OwnRepository(context, open_storage(context, address), options) {}

OwnRepository::OwnRepository(Context& context, std::shared_ptr<Storage> storage, EditOptions options)
    : context_(context), storage_(std::move(storage)) {
  // The ledger first, so that its epoch gives away any collection from here on.
  std::optional<StoredFile> ledger_file;
  ledger_ = read_ledger(ledger_file);
  // Channels next: a key set is stored before any channel that names it.
  for (const std::string& channel_name : list_channel_names()) {
    if (open_file(channel_path(channel_name), [](ByteView) {})) channel_names_.insert(channel_name);
  }
  do {
    next_key_set_ = key_set_path(keys_ ? keys_->number + 1 : 1);
  } while (open_file(next_key_set_, [&](ByteView bytes) {
    keys_ = keys_ ? open_next_key_set(*keys_, bytes) : open_first_key_set(bytes);
  }));

  for (const std::string& channel_name : channel_names_) {
    if (!keys_)
      fail(ErrorCode::damaged, "{} has channels but no {}; restore it from a mirror or a backup", name(),
           key_set_path(1));
    read_channel(channel_name, options);
  }
}

void OwnRepository::read_channel(const std::string& name, const EditOptions& options) {
  const std::string path = channel_path(name);
  const auto refusal = refusal_from([&] {
    open_file(path, [&](ByteView bytes) { channels_[name] = open_channel(bytes, name, require_keys()); });
  });
  if (!refusal || options.skips_refused_channels) return;
  const Signer signer = signer_of(*file(path), require_keys());
  if (signer == Signer::removed) {
    fail(ErrorCode::untrusted,
         "a key that was removed signed channel {} in {}; finish the rotation with `shoal keys resign`, or "
         "restore the file",
         name, storage_->name());
  }
  if (signer != Signer::revoked) throw Error(*refusal);
  context_.log(LogLevel::warning,
               "a revoked key signed channel {}, so players refuse it and it counts as missing; a publish "
               "starts it anew, "
               "and `shoal keys resign --keep-channel` keeps it",
               name);
}

bool OwnRepository::open_file(const std::string& path, const std::function<void(ByteView)>& open) {
  if (!files_.contains(path)) {
    auto stored = storage_->read(path, limits::kSignedDocumentSize);
    if (!stored) return false;
    files_[path] = std::move(*stored);
  }
  try {
    open(files_[path].bytes);
  } catch (const Error& error) {
    fail(error.code(), "{}/{}: {}; restore that file from a mirror or a backup", name(), path, error.what());
  }
  return true;
}

std::set<std::string> OwnRepository::list_channel_names() {
  std::set<std::string> names;
  for (const auto& [path, size] : storage_->list("channels")) {
    const size_t start = path.find('/') + 1;
    const std::string stem = path.substr(start, path.rfind('.') - start);
    if (is_channel_name(stem) && channel_path(stem) == path) names.insert(stem);
  }
  return names;
}

std::set<std::string> OwnRepository::choose_channels(std::span<const std::string> wanted) const {
  for (const std::string& channel_name : wanted) {
    if (!channel_names_.contains(channel_name))
      fail(ErrorCode::no_release, "{} has no channel '{}'; name another", name(), channel_name);
  }
  return wanted.empty() ? channel_names_ : std::set(wanted.begin(), wanted.end());
}

const Bytes* OwnRepository::file(const std::string& path) const {
  const auto found = files_.find(path);
  return found == files_.end() ? nullptr : &found->second.bytes;
}

const KeySet& OwnRepository::require_keys() const {
  if (!keys_)
    fail(ErrorCode::usage, "{} is not a repository; name the one that `shoal publish` wrote", name());
  return *keys_;
}

const Channel* OwnRepository::channel(const std::string& name) const {
  const auto found = channels_.find(name);
  return found == channels_.end() ? nullptr : &found->second;
}

// To a source, a file that is denied or unreadable for a moment is as bad as one that is gone.
void OwnRepository::confirm_loss(const ObjectRef& object) {
  const std::string path = object_path(object.id);
  std::optional<StoredFile> stored;
  catch_error(ErrorCode::damaged, [&] { stored = storage_->read(path, object.size); });
  if (stored && sha256(stored->bytes) == object.id)
    fail(ErrorCode::unavailable, "{}/{} could not be read for a moment; run the command again", name(), path);
}

History OwnRepository::history(const Channel& channel) {
  History found = read_history(source(), channel);
  if (found.lost_page) confirm_loss(*found.lost_page);
  return found;
}

Offer OwnRepository::require_version(const std::string& version, const std::string& channel_name) {
  require_keys();
  std::optional<Offer> found;
  for (const auto& [name, channel] : channels_) {
    if (!channel_name.empty() && name != channel_name) continue;
    const auto offer = find_version(source(), channel, version);
    if (offer && found && offer->release != found->release) {
      fail(ErrorCode::usage,
           "channels hold different releases as version {}; name the channel to take it from", version);
    }
    if (offer && (!found || ledger_.has_dropped(*found))) found = offer;
  }
  if (!found) {
    fail(ErrorCode::no_release, "{} has no version {}{}; publish it first", name(), version,
         channel_name.empty() ? "" : " in channel " + channel_name);
  }
  ledger_.require_kept(*found);
  return *found;
}

void OwnRepository::check_signer(const PrivateKey& key) const {
  const KeySet& keys = require_keys();
  if (std::ranges::count(keys.signing_keys, key.public_key()) == 0) {
    fail(ErrorCode::untrusted,
         "this key may not sign for title '{}' in {}, and players would refuse the release; use one of the "
         "signing keys that `shoal keys list` shows",
         keys.title, name());
  }
}

void OwnRepository::save_key_set(Bytes file) {
  keys_ = keys_ ? open_next_key_set(*keys_, file) : open_first_key_set(file);
  save_file(key_set_path(keys_->number), std::move(file));
}

void OwnRepository::begin(const std::string& title, const PrivateKey& key) {
  save_key_set(sign_key_set(
      {.title = title, .number = 1, .root_keys = {key.public_key()}, .signing_keys = {key.public_key()}},
      {&key, 1}));
}

uint64_t OwnRepository::change(const std::string& name, const ChannelChange& change, const PrivateKey& key) {
  const Channel* before = channel(name);
  const uint32_t key_set = require_keys().number;
  ChannelChange numbered = change;
  // A new key set skips sequences, so that its releases come after all that a stolen key signed.
  if (numbered.offer && std::exchange(numbered.offer->channel, name) != name)
    numbered.offer->first_sequence =
        next_position(before == nullptr ? ChannelPosition() : before->position, key_set).sequence;
  auto [next, page, starts_history_anew] = revise_channel(source(), name, before, numbered);
  if (starts_history_anew) {
    confirm_loss(next.history);
    context_.log(LogLevel::warning,
                 "{} is missing or damaged, so the history of channel {} starts again, and `shoal gc` will "
                 "delete the releases that only it named",
                 object_path(next.history.id), name);
  }
  for (const Offer& offer : next.offers) {
    if (before == nullptr || std::ranges::count(before->offers, offer) == 0) ledger_.require_kept(offer);
  }
  next.history = writer().add_object(encode_history(page));
  const uint64_t added = writer().commit_objects();
  if (before == nullptr || next != *before || needs_edition(next, key_set, storage_->now()))
    save_channel(name, std::move(next), key);
  purge(channel_path(name));
  return added;
}

void OwnRepository::save_channel(const std::string& name, Channel next, const PrivateKey& key) {
  const KeySet& keys = require_keys();
  next = next_edition(std::move(next), keys.number, storage_->now());
  save_file(channel_path(name), sign_channel(next, name, keys.title, key));
  channels_[name] = std::move(next);
}

void OwnRepository::save_file(const std::string& path, Bytes bytes) {
  std::erase_if(saved_, [&](const auto& earlier) { return earlier.first == path; });
  saved_.emplace_back(path, std::move(bytes));
  to_purge_.insert(path);
}

}  // namespace shoal

#include "engine/publish/own_repository.h"

#include "engine/repository/objects.h"
#include "engine/sources/open_source.h"
#include "protocol/limits.h"
#include "protocol/names.h"

namespace shoal {

OwnRepository::OwnRepository(Context& context, const Path& root)
    : context_(context), root_(root), source_(open_source(context, std::array{to_utf8(root)}, {})) {
  FileSystem& fs = context.fs;
  const auto open_file = [&](const std::string& path, const auto& open) {
    const auto file = read_file(fs, root / path, limits::kSignedDocumentSize);
    try {
      if (file) open(*file);
    } catch (const Error& error) {
      fail(error.code(), "{}: {}; restore that file from a mirror or a backup", to_utf8(root / path),
           error.what());
    }
    return file.has_value();
  };
  while (open_file(key_set_path(keys_ ? keys_->number + 1 : 1), [&](ByteView file) {
    keys_ = keys_ ? open_next_key_set(*keys_, file) : open_first_key_set(file);
  })) {
  }

  const Path folder = (root / channel_path(kDefaultChannel)).parent_path();
  if (!fs.info(folder).exists()) return;
  for (const std::string& file_name : fs.list(folder)) {
    const std::string name = file_name.substr(0, file_name.rfind('.'));
    if (!is_channel_name(name) || !channel_path(name).ends_with(file_name)) continue;
    if (!keys_)
      fail(ErrorCode::damaged, "{} has channels but no {}; restore it from a mirror or a backup",
           to_utf8(root), key_set_path(1));
    open_file(channel_path(name), [&](ByteView file) { channels_[name] = open_channel(file, name, *keys_); });
  }
}

const KeySet& OwnRepository::require_keys() const {
  if (!keys_)
    fail(ErrorCode::usage, "{} is not a repository; name the folder that `shoal publish` wrote",
         to_utf8(root_));
  return *keys_;
}

const Channel* OwnRepository::channel(const std::string& name) const {
  const auto found = channels_.find(name);
  return found == channels_.end() ? nullptr : &found->second;
}

Offer OwnRepository::require_version(const std::string& version, const std::string& channel_name) {
  require_keys();
  std::optional<Offer> found;
  for (const auto& [name, channel] : channels_) {
    if (!channel_name.empty() && name != channel_name) continue;
    const auto offer = find_version(*source_, channel, version);
    if (offer && found && offer->release != found->release) {
      fail(ErrorCode::usage,
           "channels hold different releases as version {}; name the channel to take it from", version);
    }
    if (!found) found = offer;
  }
  if (!found) {
    fail(ErrorCode::no_release, "{} has no version {}{}; publish it first", to_utf8(root_), version,
         channel_name.empty() ? "" : " in channel " + channel_name);
  }
  return *found;
}

void OwnRepository::check_signer(const PrivateKey& key) const {
  const KeySet& keys = require_keys();
  if (std::ranges::count(keys.signing_keys, key.public_key()) == 0) {
    fail(ErrorCode::untrusted,
         "this key may not sign for title '{}' in {}, and players would refuse the release; use the key that "
         "published there before",
         keys.title, to_utf8(root_));
  }
}

void OwnRepository::begin(const std::string& title, const PrivateKey& key) {
  keys_ = {.title = title, .number = 1, .root_keys = {key.public_key()}, .signing_keys = {key.public_key()}};
  keys_are_new_ = true;
}

uint64_t OwnRepository::change(RepositoryWriter& writer, const std::string& name, const ChannelChange& change,
                               const PrivateKey& key) {
  const Channel* before = channel(name);
  auto [next, history] = revise_channel(*source_, name, before, change);
  next.history = writer.add_object(encode_history(history));
  const uint64_t added = writer.commit_objects();
  context_.check_cancelled();
  if (before == nullptr || next != *before) save_channel(writer, name, std::move(next), key);
  return added;
}

void OwnRepository::save_channel(RepositoryWriter& writer, const std::string& name, Channel next,
                                 const PrivateKey& key) {
  const KeySet& keys = require_keys();
  next.position = {keys.number, next.position.sequence + 1};
  if (keys_are_new_) writer.save(key_set_path(keys.number), sign_key_set(keys, {&key, 1}));
  keys_are_new_ = false;
  writer.save(channel_path(name), sign_channel(next, name, keys.title, key));
  const Offer& offer = next.offers.front();
  context_.log(LogLevel::step, "channel written name={} sequence={} version={} release={}", name,
               next.position.sequence, offer.version, offer.release.hex());
  channels_[name] = std::move(next);
}

}  // namespace shoal

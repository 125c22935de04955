#include "engine/node/follow/title_trust.h"

#include "engine/sources/refusal.h"
#include "protocol/names.h"

namespace shoal::caching {

std::optional<std::string> parse_channel_path(std::string_view path) {
  const size_t start = path.find('/') + 1;
  const std::string name(path.substr(start, path.rfind('.') - start));
  return is_channel_name(name) && channel_path(name) == path ? std::optional(name) : std::nullopt;
}

TitleTrust::TitleTrust(KeySet trusted, const SignedFiles& stored) : chain_{std::move(trusted)} {
  take_key_sets(stored);
  take_earlier_key_sets(stored);
  // A channel that an earlier set's key signed still marks how far the title has come.
  for (const KeySet& keys : chain_) take_channels(stored, keys);
}

uint32_t TitleTrust::earlier_key_sets_lacking() const {
  return files_.contains(key_set_path(1)) ? 0 : chain_.front().number;
}

bool TitleTrust::take(const SignedFiles& found) {
  const SignedFiles before = files_;
  take_key_sets(found);
  take_earlier_key_sets(found);
  take_channels(found, keys());
  return files_ != before;
}

void TitleTrust::take_key_sets(const SignedFiles& found) {
  for (;;) {
    const auto file = found.find(key_set_path(keys().number + 1));
    if (file == found.end() ||
        refusal_from([&] { chain_.push_back(open_next_key_set(keys(), file->second)); }))
      return;
    files_.insert(*file);
  }
}

void TitleTrust::take_earlier_key_sets(const SignedFiles& found) {
  const uint32_t count = earlier_key_sets_lacking();
  if (count == 0 || chain_.size() == 1) return;
  SignedFiles earlier;
  KeySet keys;
  const auto refusal = refusal_from([&] {
    for (uint32_t number = 1; number <= count; ++number) {
      const auto file = found.find(key_set_path(number));
      if (file == found.end()) fail(ErrorCode::damaged, "a key set is missing");
      keys = number == 1 ? open_first_key_set(file->second) : open_next_key_set(keys, file->second);
      earlier.insert(*file);
    }
    open_next_key_set(keys, files_.at(key_set_path(count + 1)));
  });
  if (!refusal) files_.merge(earlier);
}

void TitleTrust::take_channels(const SignedFiles& found, const KeySet& keys) {
  for (const auto& file : found) {
    const std::optional<std::string> name = parse_channel_path(file.first);
    Channel channel;
    if (!name || refusal_from([&] { channel = open_channel(file.second, *name, keys); })) continue;
    const auto known = channels_.find(*name);
    if (known != channels_.end() && !channel.position.is_after(known->second.position) &&
        channel != known->second)
      continue;
    channels_[*name] = std::move(channel);
    files_[file.first] = file.second;
  }
}

}  // namespace shoal::caching

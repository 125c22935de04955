// A repository folder as its publisher sees it: all its channels, checked against its own key sets.
#pragma once

#include <map>

#include "engine/publish/channel_change.h"
#include "store/repository_writer.h"

namespace shoal {

// One thread at a time. `context` must outlive it. Calls throw `damaged` or `untrusted` for a broken
// repository.
class OwnRepository {
 public:
  // Reads the key sets and channels; a folder without any is a new repository.
  OwnRepository(Context& context, const Path& root);

  Source& source() { return *source_; }
  const std::optional<KeySet>& keys() const { return keys_; }
  // Throws `usage` for a new repository.
  const KeySet& require_keys() const;
  const std::map<std::string, Channel>& channels() const { return channels_; }
  const Channel* channel(const std::string& name) const;

  // Looks in the channel, or with an empty name in all. Throws `no_release`, or `usage` if channels disagree.
  Offer require_version(const std::string& version, const std::string& channel_name);

  // Throws `untrusted` unless `key` may sign here.
  void check_signer(const PrivateKey& key) const;

  // Starts a new repository's keys in memory; change() stores them.
  void begin(const std::string& title, const PrivateKey& key);

  // Makes the writer's objects durable and then changes the channel, if that makes a difference. Returns the
  // bytes added. Throws as revise_channel() does too. A failure leaves the channel old or new.
  uint64_t change(RepositoryWriter& writer, const std::string& name, const ChannelChange& change,
                  const PrivateKey& key);

  // Makes `next` follow what the channel was, and stores it. A failure leaves the channel old or new.
  void save_channel(RepositoryWriter& writer, const std::string& name, Channel next, const PrivateKey& key);

 private:
  Context& context_;
  Path root_;
  std::unique_ptr<Source> source_;
  std::optional<KeySet> keys_;
  bool keys_are_new_ = false;
  std::map<std::string, Channel> channels_;
};

}  // namespace shoal

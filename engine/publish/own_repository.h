// A repository as its studio sees it, in a folder or a bucket: all its channels, checked against its own key
// sets. Every command that changes one does so through edit_repository().
#pragma once

#include <map>

#include "engine/publish/channel_change.h"
#include "engine/repository/history.h"
#include "engine/storage/storage.h"

namespace shoal {

struct EditOptions {
  bool may_create = false;  // or else a place with no repository is a `usage` error, and stays untouched
  bool skips_refused_channels = false;  // or else only those that a revoked key signed are left out
};

// One thread at a time. `context` must outlive it. Calls throw `damaged` or `untrusted` for a broken
// repository, and as Storage does.
class OwnRepository {
 public:
  // For reading only. A place without key sets and channels is a new repository.
  OwnRepository(Context& context, const RepositoryAddress& address, EditOptions options = {});
  OwnRepository(Context& context, std::shared_ptr<Storage> storage, EditOptions options = {});

  const std::string& name() const { return storage_->name(); }
  Storage& storage() { return *storage_; }
  Source& source() { return storage_->source(); }

  // These show what the edit has saved so far, too.
  const std::optional<KeySet>& keys() const { return keys_; }
  // Throws `usage` for a new repository.
  const KeySet& require_keys() const;
  const std::map<std::string, Channel>& channels() const { return channels_; }
  const Channel* channel(const std::string& name) const;
  // Of all the channels' files that were read, with those that channels() leaves out.
  const std::set<std::string>& channel_names() const { return channel_names_; }
  // `wanted`, or all names if that is empty. Throws `no_release` for one that is not among them.
  std::set<std::string> choose_channels(std::span<const std::string> wanted) const;
  // A key set's or a channel's file as it was read, or null.
  const Bytes* file(const std::string& path) const;

  // As it was read. An edit may draw on no release that it has dropped.
  const Ledger& ledger() const { return ledger_; }

  // As read_history(), but a page counts as lost only if it is certainly missing or wrong.
  History history(const Channel& channel);

  // Looks in the channel, or with an empty name in all. Throws `no_release`, for a dropped one too, or
  // `usage` if channels disagree.
  Offer require_version(const std::string& version, const std::string& channel_name);

  // Throws `untrusted` unless `key` may sign here.
  void check_signer(const PrivateKey& key) const;

  // The rest is for edits. What they save is stored when the edit returns, in the order that it was saved.
  RepositoryWriter& writer() { return storage_->writer(); }

  // The next key set, or the first. Throws `untrusted` if clients would not follow it.
  void save_key_set(Bytes file);
  // The first key set, in which one key does everything.
  void begin(const std::string& title, const PrivateKey& key);

  // Changes the channel, if that makes a difference, and returns the bytes of the objects that it committed.
  // Throws as revise_channel() does too, and `no_release` if a dropped release would come back.
  uint64_t change(const std::string& name, const ChannelChange& change, const PrivateKey& key);
  // Signs the edition that follows `next`, under the newest key set.
  void save_channel(const std::string& name, Channel next, const PrivateKey& key);
  // For a file that is signed already, or needs no signature.
  void save_file(const std::string& path, Bytes bytes);
  // For a file that stays as it is, so that running a command again makes up for a purge that failed.
  void purge(const std::string& path) { to_purge_.insert(path); }

  // `amend` is applied to the ledger as it is when the edit is stored.
  void amend_ledger(std::function<void(Ledger&)> amend);
  // Replaces the ledger, and then deletes the files. It holds only if no channel has changed, and every edit
  // that is under way runs again.
  void collect(Ledger next, std::vector<std::string> expired);

 private:
  friend void edit_repository(Context& context, const RepositoryAddress& address,
                              const std::function<void(OwnRepository&)>& edit, EditOptions options);

  Ledger read_ledger(std::optional<StoredFile>& file);
  bool open_file(const std::string& path, const std::function<void(ByteView)>& open);
  void read_channel(const std::string& name, const EditOptions& options);
  void confirm_loss(const ObjectRef& object);
  std::set<std::string> list_channel_names();
  bool is_unchanged(const std::string& path);
  bool is_current();
  bool was_collected();
  // These return false if another editor came first.
  bool store_ledger();
  bool store();
  bool commit();

  Context& context_;
  std::shared_ptr<Storage> storage_;
  Ledger ledger_;
  std::optional<KeySet> keys_;
  std::set<std::string> channel_names_;
  std::map<std::string, Channel> channels_;
  std::map<std::string, StoredFile> files_;
  std::string next_key_set_;  // the first that was missing
  std::vector<std::pair<std::string, Bytes>> saved_;
  std::set<std::string> to_purge_;
  std::function<void(Ledger&)> amend_;
  std::optional<std::vector<std::string>> expired_;
};

// Runs `edit` on the repository as it is now, makes its objects durable, and then stores what it saved. If
// another editor has meanwhile changed the key sets or a file that this one saved, nothing is stored and
// `edit` runs again on what is there then, so it must start afresh each time. An edit that saves a key set
// also runs again if any channel has changed, and so does every edit that a collection overtakes.
//
// If `edit` throws, at worst some objects lie unused. A crash leaves each saved file old or new, and none new
// before an earlier one. Throws as OwnRepository does, or `busy` if others keep coming first.
void edit_repository(Context& context, const RepositoryAddress& address,
                     const std::function<void(OwnRepository&)>& edit, EditOptions options = {});

}  // namespace shoal

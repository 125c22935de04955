// What a studio does to a repository, in a folder or a bucket.
//
// Each call blocks, uses the context's threads, and keeps nothing that it is given. Publishers of one
// repository never undo each other's work. A failure, cancel or crash leaves the channel as it was or wholly
// new; at worst some objects lie unused.
#pragma once

#include "engine/publish/channel_change.h"
#include "engine/publish/download_costs.h"
#include "engine/storage/address.h"
#include "protocol/key_set.h"
#include "protocol/names.h"

namespace shoal {

struct OfferRequest {
  RepositoryAddress repository;
  PrivateKey key;
  std::string version;
  std::string channel{kDefaultChannel};
  Effort effort = Effort::normal;
  bool make_patch = true;
  RolloutRequest rollout;
  std::optional<std::string> min_version;  // as in ChannelSettings
  // A release is sealed if the context holds a secret. This names a locked version that it draws on, and that
  // its key opens, or is "none". docs/sealed.md has the default.
  std::string after;
};

struct BuildRequest {
  Path folder;
  PublishConfig config;  // a new repository takes its title from here, or else makes one up
  Path config_file;      // is left out if it lies in the folder
  std::map<std::string, std::string> meta;
  std::string requirements;  // from to_requirements()
};

struct PublishReport {
  std::string title;
  std::string channel;
  Offer offer;
  bool changed = false;  // false if the channel already had this release
  uint32_t share = kEveryone;
  size_t files = 0;
  uint64_t size = 0;
  uint64_t bytes_added = 0;  // to the repository
  uint64_t install_download = 0;
  std::optional<UpdateCosts> update;  // from what the channel offered before
};

// Makes the build the channel's newest release. Publishing a version again with the same content changes
// nothing; with other content it throws `usage`.
PublishReport publish(Context& context, const OfferRequest& request, const BuildRequest& build);

// Makes a published version the channel's newest release. It is looked up in `from_channel`, or if that is
// empty in the channel itself and then in all others. Throws `no_release` if it is not found.
PublishReport promote(Context& context, const OfferRequest& request, const std::string& from_channel);

// Changes a channel's settings or withdraws a version, and returns the channel. Throws `no_release` if there
// is no such channel or version, and `damaged` if a release that would come back is not whole.
Channel change_channel(Context& context, const RepositoryAddress& repository, const std::string& name,
                       const ChannelChange& change, const PrivateKey& key);

struct ChannelListing {
  std::string name;
  Channel channel;
  std::vector<Offer> history;  // the newest first
  std::set<Hash> dropped;      // the layouts of those that the repository does not keep
};

// Changes nothing.
std::vector<ChannelListing> list_channels(Context& context, const RepositoryAddress& repository);

// What an update between two versions downloads. An empty `channel` means any. Changes nothing.
UpdateCosts diff_versions(Context& context, const RepositoryAddress& repository, const std::string& channel,
                          const std::string& from_version, const std::string& to_version);

// The repository's newest key set, to make a title file from. Changes nothing.
KeySet read_repository_keys(Context& context, const RepositoryAddress& repository);

}  // namespace shoal

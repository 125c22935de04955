// The key sets and channels of a title that a node has verified. It does no I/O; one thread at a time.
#pragma once

#include <map>

#include "protocol/channel.h"

namespace shoal::caching {

// Signed files by their paths in a repository.
using SignedFiles = std::map<std::string, Bytes>;

class TitleTrust {
 public:
  // Takes those of `stored` that `trusted` leads to.
  TitleTrust(KeySet trusted, const SignedFiles& stored);

  const KeySet& keys() const { return chain_.back(); }
  const SignedFiles& files() const { return files_; }
  const std::map<std::string, Channel>& channels() const { return channels_; }
  // How many key sets come before the one that the admin trusts, if the node lacks them. Players whose title
  // file is older need them.
  uint32_t earlier_key_sets_lacking() const;

  // Takes what is both trusted and newer, and says whether there was any.
  bool take(const SignedFiles& found);

 private:
  void take_key_sets(const SignedFiles& found);
  void take_earlier_key_sets(const SignedFiles& found);
  void take_channels(const SignedFiles& found, const KeySet& keys);

  std::vector<KeySet> chain_;  // from the admin's on
  SignedFiles files_;
  std::map<std::string, Channel> channels_;
};

// The name in a path that channel_path() could have made.
std::optional<std::string> parse_channel_path(std::string_view path);

}  // namespace shoal::caching

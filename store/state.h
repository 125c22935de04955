// What an install remembers and trusts. Unlike the inventory and the index, it cannot be rebuilt.
#pragma once

#include <map>

#include "protocol/channel.h"
#include "protocol/groups.h"
#include "protocol/requirements.h"
#include "store/file_system.h"

namespace shoal {

struct State {
  std::string source;
  std::vector<std::string> mirrors;     // the host's own
  std::vector<std::string> title_urls;  // from the title file
  std::string ca_file;
  std::string channel;
  std::string device_id;
  HostVersions host;
  GroupChoice groups;
  std::vector<std::string> bases;
  std::optional<uint64_t> retain_limit;

  std::vector<PublicKey> trusted_roots;  // that the host gave
  KeySet keys;                           // the newest that was verified
  std::vector<Bytes> key_set_files;      // as they were signed, so that a host can check them again
  int64_t keys_checked_at = 0;           // in seconds since 1970; decides only when to look again
  // The newest verified payload of each channel. Nothing older is ever accepted.
  std::map<std::string, Bytes> seen_channels;

  std::optional<Offer> installed;
  std::optional<Offer> previous;   // its missing chunks are retained
  std::optional<Offer> confirmed;  // the last before the installed one that the host confirmed; likewise
  std::optional<Offer> staged;     // is being downloaded, or awaits its commit
  bool stage_complete = false;
  bool stage_defers = false;  // it was completed without some optional files, so it may hold parts of them
  std::string pinned_version;
  bool rolled_back = false;  // so `previous` is the release that the player left

  bool operator==(const State&) const = default;

  // The last that was seen of the channel that the install follows.
  std::optional<Channel> last_channel() const;
  // A state whose URLs hold a token is for its owner's eyes only.
  Permissions permissions() const;
};

Bytes encode_state(const State& state);

// Nothing if the file is missing. Throws `damaged`, or `usage` if a newer Shoal wrote it.
std::optional<State> read_state(FileSystem& fs, const Path& path);

}  // namespace shoal

// Proves a repository whole, or names what is not.
#pragma once

#include "engine/repository/history.h"
#include "engine/storage/web_storage.h"
#include "engine/upkeep/object_count.h"

namespace shoal {

struct CheckReport {
  struct Damage {
    std::string path;
    std::string problem;
    std::vector<ChannelVersion> releases;  // that need the file
  };

  std::string title;
  size_t channels = 0;
  size_t releases = 0;
  size_t dropped = 0;  // releases that a history names, but the repository does not keep
  ObjectCount checked;
  std::vector<Damage> damage;
};

// Verifies the key sets and channels, reads and hashes every object that a kept release needs, and reads each
// manifest that is not locked. Needs no key, and changes nothing. Throws `damaged` if the key sets are,
// `no_release` for an unknown channel, and as Storage does.
CheckReport check_repository(Context& context, const ReadAddress& from);

}  // namespace shoal

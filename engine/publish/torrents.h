// A repository's torrents, for trackers and stock clients. These change nothing, and throw as publishers do.
#pragma once

#include "engine/runtime/context.h"
#include "engine/storage/address.h"
#include "protocol/torrent.h"

namespace shoal {

// Of the last 64 releases of each channel that allows peers, and of their patches.
std::vector<InfoHash> list_info_hashes(Context& context, const RepositoryAddress& repository);

struct TorrentFile {
  Bytes metainfo;  // with the channel's trackers
  InfoHash info_hash{};
};

// An empty `channel` means any. Throws `no_release` for a release with no bytes.
TorrentFile read_torrent_file(Context& context, const RepositoryAddress& repository,
                              const std::string& channel, const std::string& version);

}  // namespace shoal

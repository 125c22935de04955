// Gets torrents from a source. These throw as it does, and give nothing where a layout names none.
#pragma once

#include "engine/repository/remote_release.h"
#include "store/install_paths.h"

namespace shoal {

std::optional<Torrent> fetch_torrent(Source& source, const std::optional<TorrentRef>& torrent);

// Of a release's chunks, with the key that its pieces travel under.
std::optional<Torrent> fetch_release_torrent(Source& source, const RemoteRelease& release);

// For an install's own release. It keeps a copy if the disk lets it, so that it can seed with no origin.
std::optional<Torrent> fetch_and_keep_torrent(FileSystem& fs, const InstallPaths& paths, Source& source,
                                              const RemoteRelease& release);

}  // namespace shoal

// Gets torrents from a source. These throw as it does, and give nothing where a layout names none.
#pragma once

#include "engine/sources/source.h"
#include "protocol/layout.h"
#include "protocol/offer.h"
#include "store/install_paths.h"

namespace shoal {

std::optional<Torrent> fetch_torrent(Source& source, const std::optional<TorrentRef>& torrent);

// For an install's own release. It keeps a copy if the disk lets it, so that it can seed with no origin.
std::optional<Torrent> fetch_and_keep_torrent(FileSystem& fs, const InstallPaths& paths, Source& source,
                                              const Offer& offer, const Layout& layout);

}  // namespace shoal

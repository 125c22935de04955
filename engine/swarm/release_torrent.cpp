#include "engine/swarm/release_torrent.h"

#include "engine/repository/objects.h"
#include "store/kept_releases.h"

namespace shoal {

std::optional<Torrent> fetch_torrent(Source& source, const std::optional<TorrentRef>& torrent) {
  if (!torrent) return std::nullopt;
  return decode_torrent(fetch_object(source, torrent->object));
}

std::optional<Torrent> fetch_and_keep_torrent(FileSystem& fs, const InstallPaths& paths, Source& source,
                                              const Offer& offer, const Layout& layout) {
  if (auto kept = read_kept_torrent(fs, paths, offer)) return kept;
  std::optional<Torrent> torrent = fetch_torrent(source, layout.torrent);
  if (torrent) catch_error(ErrorCode::disk, [&] { keep_torrent(fs, paths, offer, *torrent); });
  return torrent;
}

}  // namespace shoal

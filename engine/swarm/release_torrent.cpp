#include "engine/swarm/release_torrent.h"

#include "engine/repository/objects.h"
#include "store/kept_releases.h"

namespace shoal {

std::optional<Torrent> fetch_torrent(Source& source, const std::optional<TorrentRef>& torrent) {
  if (!torrent) return std::nullopt;
  return decode_torrent(fetch_object(source, torrent->object));
}

std::optional<Torrent> fetch_release_torrent(Source& source, const RemoteRelease& release) {
  std::optional<Torrent> torrent = fetch_torrent(source, release.layout().torrent);
  if (torrent) torrent->key = release.keys().own();
  return torrent;
}

std::optional<Torrent> fetch_and_keep_torrent(FileSystem& fs, const InstallPaths& paths, Source& source,
                                              const RemoteRelease& release) {
  std::optional<Torrent> torrent = read_kept_torrent(fs, paths, release.offer());
  if (torrent) {
    torrent->key = release.keys().own();
    return torrent;
  }
  torrent = fetch_release_torrent(source, release);
  if (torrent) catch_error(ErrorCode::disk, [&] { keep_torrent(fs, paths, release.offer(), *torrent); });
  return torrent;
}

}  // namespace shoal

#include "engine/publish/torrents.h"

#include "engine/publish/own_repository.h"
#include "engine/repository/objects.h"
#include "protocol/layout.h"
#include "protocol/limits.h"

namespace shoal {

std::vector<InfoHash> list_info_hashes(Context& context, const RepositoryAddress& repository) {
  OwnRepository own(context, repository);
  own.require_keys();
  std::set<InfoHash> hashes;
  for (const auto& [name, channel] : own.channels()) {
    if (channel.peers_off) continue;
    size_t visited = 0;
    walk_history(own.source(), channel, [&](const Offer& offer) {
      if (own.ledger().has_dropped(offer)) return ++visited < limits::kOffers;
      const Layout layout = decode_layout(fetch_object(own.source(), offer.layout));
      if (layout.torrent) hashes.insert(layout.torrent->info_hash);
      if (layout.pack_torrent) hashes.insert(layout.pack_torrent->info_hash);
      for (const PatchRef& patch : layout.patches) {
        if (patch.torrent) hashes.insert(patch.torrent->info_hash);
      }
      return ++visited < limits::kOffers;
    });
  }
  return {hashes.begin(), hashes.end()};
}

TorrentFile read_torrent_file(Context& context, const RepositoryAddress& repository,
                              const std::string& channel, const std::string& version) {
  OwnRepository own(context, repository);
  const Offer offer = own.require_version(version, channel);
  const Layout layout = decode_layout(fetch_object(own.source(), offer.layout));
  if (!layout.torrent)
    fail(ErrorCode::no_release, "version {} is empty or too large, so it has no torrent; name another",
         version);
  return {to_metainfo(decode_torrent(fetch_object(own.source(), layout.torrent->object)),
                      own.channels().at(offer.channel).trackers),
          layout.torrent->info_hash};
}

}  // namespace shoal

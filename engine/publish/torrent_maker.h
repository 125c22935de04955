// Makes the torrents of releases and patches. They give nothing for an empty or oversized stream.
#pragma once

#include "engine/local/scanner.h"
#include "engine/publish/catalogue.h"
#include "store/repository_writer.h"

namespace shoal {

// Reads the chunks from `build`, the release's files. Throws `usage` if one changed since it was packed.
std::optional<TorrentRef> write_release_torrent(Context& context, RepositoryWriter& writer,
                                                const Release& release, const Catalogue& catalogue,
                                                std::span<const ScanFile> build, const KeyRing& keys = {});

// For a sealed release, whose packs `source` must hold by now. It reads those that no torrent of `earlier`
// offers has hashed. Throws as Source does.
std::optional<TorrentRef> write_pack_torrent(Context& context, RepositoryWriter& writer, Source& source,
                                             const Release& release, const Catalogue& catalogue,
                                             std::span<const Offer> earlier);

// `read` fills its second argument from the objects' bytes, end to end, at an offset.
std::optional<TorrentRef> write_patch_torrent(RepositoryWriter& writer, std::vector<ObjectRef> objects,
                                              const std::function<void(uint64_t, MutableBytes)>& read);

}  // namespace shoal

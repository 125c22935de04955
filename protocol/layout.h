// Where a release lies in a repository. This is the small root; location pages hold the rest.
#pragma once

#include "protocol/torrent.h"

namespace shoal {

struct PatchRef {
  Hash from_release;
  Hash to_release;
  ObjectRef header;  // compressed like a block
  uint32_t header_plain_size = 0;
  ObjectRef costs;
  std::optional<TorrentRef> torrent;  // of its segments, if it has any
};

struct Layout {
  Bytes release_document;
  // They fill whole objects, in order. First come the pages of the entry list's tree and of the chunk
  // list's, each level by level from the top; then one block for each location page.
  std::vector<Block> metadata;
  std::vector<Hash> location_pages;
  // Each leads to this release, or to one that an earlier patch in this list starts from.
  std::vector<PatchRef> patches;
  std::optional<TorrentRef> torrent;
  // Of a sealed release: KeyRing::wrap(), and a torrent of its packs as they are stored, which needs no key.
  Bytes key_ring;
  std::optional<TorrentRef> pack_torrent;

  size_t first_location_block() const { return metadata.size() - location_pages.size(); }
};

// Pure. decode_layout throws `damaged`.
Bytes encode_layout(const Layout& layout);
Layout decode_layout(ByteView object);

// The patches that lead from one release to another, in the order to apply them; empty if none do.
std::vector<PatchRef> find_patch_chain(const Layout& layout, const Hash& from, const Hash& to);

}  // namespace shoal

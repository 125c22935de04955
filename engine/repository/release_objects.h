// All objects that an offer stands on, for whoever copies or caches it.
#pragma once

#include "engine/sources/source.h"
#include "protocol/layout.h"
#include "protocol/offer.h"

namespace shoal {

struct ReleaseObjects {
  std::vector<ObjectRef> metadata;  // the layout, the manifest's pages and the torrents
  std::vector<ObjectRef> packs;
  // For each patch, the nearest first: its header, costs, torrent and segments.
  std::vector<std::vector<ObjectRef>> patches;

  // Each once: the metadata, the patches, and then the packs.
  std::vector<ObjectRef> all() const;
};

// Reads the layout and its patches' torrents from `source`, and throws as it does. Needs no key.
ReleaseObjects list_release_objects(Context& context, Source& source, const Offer& offer);

// Whether `source` supplies the patch's torrent and the last byte of each of its objects.
bool has_patch_objects(Source& source, const PatchRef& patch);

}  // namespace shoal

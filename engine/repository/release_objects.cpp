#include "engine/repository/release_objects.h"

#include <unordered_set>

#include "engine/repository/objects.h"
#include "engine/repository/remote_release.h"

namespace shoal {
namespace {

void drop_repeats(std::vector<ObjectRef>& objects) {
  std::unordered_set<Hash> seen;
  std::erase_if(objects, [&](const ObjectRef& object) { return !seen.insert(object.id).second; });
}

std::vector<ObjectRef> list_patch_objects(Source& source, const PatchRef& patch) {
  std::vector<ObjectRef> objects{patch.header, patch.costs};
  if (!patch.torrent) return objects;
  objects.push_back(patch.torrent->object);
  const Torrent torrent = decode_torrent(fetch_object(source, patch.torrent->object));
  objects.insert(objects.end(), torrent.objects.begin(), torrent.objects.end());
  return objects;
}

}  // namespace

std::vector<ObjectRef> ReleaseObjects::all() const {
  std::vector<ObjectRef> objects = metadata;
  for (const std::vector<ObjectRef>& patch : patches)
    objects.insert(objects.end(), patch.begin(), patch.end());
  objects.insert(objects.end(), packs.begin(), packs.end());
  drop_repeats(objects);
  return objects;
}

ReleaseObjects list_release_objects(Context& context, Source& source, const Offer& offer) {
  RemoteRelease remote(context, source, offer);
  const Layout& layout = remote.layout();
  ReleaseObjects objects{.metadata = {offer.layout}};
  for (const Block& block : layout.metadata) objects.metadata.push_back(block.stored.object);
  for (const auto& torrent : {layout.torrent, layout.pack_torrent}) {
    if (torrent) objects.metadata.push_back(torrent->object);
  }
  drop_repeats(objects.metadata);

  for (const BlockRun& run : remote.block_runs()) objects.packs.push_back(run.block.stored.object);
  drop_repeats(objects.packs);

  for (const PatchRef& patch : layout.patches) objects.patches.push_back(list_patch_objects(source, patch));
  return objects;
}

bool has_patch_objects(Source& source, const PatchRef& patch) {
  return !catch_error(ErrorCode::unavailable, [&] {
    std::vector<ObjectRef> objects = list_patch_objects(source, patch);
    drop_repeats(objects);
    std::vector<Part> ends;
    ends.reserve(objects.size());
    for (const ObjectRef& object : objects) {
      if (object.size > 0) ends.push_back({object, {object.size - 1, 1}});
    }
    source.read_parts(ends, [](size_t, ByteView, unsigned) {}, {});
  });
}

}  // namespace shoal

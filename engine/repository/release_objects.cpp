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

  for (const PatchRef& patch : layout.patches) {
    std::vector<ObjectRef>& listed = objects.patches.emplace_back(std::vector{patch.header, patch.costs});
    if (!patch.torrent) continue;
    listed.push_back(patch.torrent->object);
    const Torrent torrent = decode_torrent(fetch_object(source, patch.torrent->object));
    listed.insert(listed.end(), torrent.objects.begin(), torrent.objects.end());
  }
  return objects;
}

}  // namespace shoal

#include "protocol/layout.h"

#include <unordered_map>

#include "protocol/layout.pb.h"
#include "protocol/wire.h"

namespace shoal {
namespace {

void add_torrent(const TorrentRef& torrent, wire::TorrentRef* message) {
  to_wire(torrent.object, message->mutable_object());
  message->set_info_hash(std::string(as_text(torrent.info_hash)));
}

std::optional<TorrentRef> torrent_in(const wire::TorrentRef& message) {
  if (!message.has_object()) return std::nullopt;
  TorrentRef torrent{from_wire(message.object())};
  require_valid(message.info_hash().size() == sizeof(InfoHash), "layout");
  std::memcpy(torrent.info_hash.data(), message.info_hash().data(), sizeof(InfoHash));
  return torrent;
}

}  // namespace

Bytes encode_layout(const Layout& layout) {
  wire::Layout message;
  message.set_release(std::string(as_text(layout.release_document)));
  for (const Block& block : layout.metadata) {
    if (block.stored.extent.offset == 0) to_wire(block.stored.object, message.add_metadata_objects());
    message.add_block_stored_sizes(static_cast<uint32_t>(block.stored.extent.size));
    message.add_block_plain_sizes(block.plain_size);
  }
  for (const Hash& page : layout.location_pages) message.add_location_page_ids(page.raw());
  for (const PatchRef& patch : layout.patches) {
    auto* reference = message.add_patches();
    reference->set_from_release(patch.from_release.raw());
    reference->set_to_release(patch.to_release.raw());
    to_wire(patch.header, reference->mutable_header());
    reference->set_header_plain_size(patch.header_plain_size);
    to_wire(patch.costs, reference->mutable_costs());
    if (patch.torrent) add_torrent(*patch.torrent, reference->mutable_torrent());
  }
  if (layout.torrent) add_torrent(*layout.torrent, message.mutable_torrent());
  if (layout.pack_torrent) add_torrent(*layout.pack_torrent, message.mutable_pack_torrent());
  message.set_key_ring(std::string(as_text(layout.key_ring)));
  return serialize(message);
}

Layout decode_layout(ByteView object) {
  constexpr std::string_view kWhat = "layout";
  constexpr size_t kMostBlocks = 100'000;  // twice what the largest manifest needs
  const auto message = parse_message<wire::Layout>(object, kWhat);
  const size_t block_count = column_length(kWhat, message.block_stored_sizes(), message.block_plain_sizes());
  require_valid(block_count <= kMostBlocks &&
                    column_length(kWhat, message.location_page_ids()) <= block_count &&
                    column_length(kWhat, message.patches()) <= limits::kPatchHops,
                kWhat);

  Layout layout{.release_document = to_bytes(as_bytes(message.release())),
                .torrent = torrent_in(message.torrent()),
                .key_ring = to_bytes(as_bytes(message.key_ring())),
                .pack_torrent = torrent_in(message.pack_torrent())};
  for (const auto& listed : message.metadata_objects()) {
    const ObjectRef holder = from_wire(listed);
    for (uint64_t offset = 0; offset < holder.size; offset = layout.metadata.back().stored.extent.end()) {
      require_valid(layout.metadata.size() < block_count, kWhat);
      const auto row = static_cast<int>(layout.metadata.size());
      layout.metadata.push_back(
          {{holder, {offset, message.block_stored_sizes(row)}}, message.block_plain_sizes(row)});
      check_block(layout.metadata.back());
    }
  }
  require_valid(layout.metadata.size() == block_count, kWhat);
  for (const std::string& page : message.location_page_ids())
    layout.location_pages.push_back(Hash::from_raw(page));
  for (const auto& patch : message.patches()) {
    require_valid(patch.header_plain_size() <= limits::kPatchHeaderSize, kWhat);
    layout.patches.push_back({Hash::from_raw(patch.from_release()), Hash::from_raw(patch.to_release()),
                              from_wire(patch.header()), patch.header_plain_size(), from_wire(patch.costs()),
                              torrent_in(patch.torrent())});
  }
  return layout;
}

std::vector<PatchRef> find_patch_chain(const Layout& layout, const Hash& from, const Hash& to) {
  // Nearer patches are listed first, so the first one out of a release starts its shortest chain.
  std::unordered_map<Hash, const PatchRef*> next_step{{to, nullptr}};
  for (const PatchRef& patch : layout.patches) {
    if (next_step.contains(patch.to_release)) next_step.emplace(patch.from_release, &patch);
  }
  std::vector<PatchRef> chain;
  for (const PatchRef* step = next_step[from]; step != nullptr; step = next_step[step->to_release])
    chain.push_back(*step);
  return chain;
}

}  // namespace shoal

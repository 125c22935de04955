#include "protocol/layout.h"

#include <unordered_map>

#include "protocol/layout.pb.h"
#include "protocol/wire.h"

namespace shoal {
namespace {

template <typename Message>
void add_torrent(const std::optional<TorrentRef>& torrent, Message& message) {
  if (!torrent) return;
  to_wire(torrent->object, message.mutable_torrent()->mutable_object());
  message.mutable_torrent()->set_info_hash(std::string(as_text(torrent->info_hash)));
}

template <typename Message>
std::optional<TorrentRef> torrent_in(const Message& message) {
  if (!message.has_torrent()) return std::nullopt;
  TorrentRef torrent{from_wire(message.torrent().object())};
  require_valid(message.torrent().info_hash().size() == sizeof(InfoHash), "layout");
  std::memcpy(torrent.info_hash.data(), message.torrent().info_hash().data(), sizeof(InfoHash));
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
    add_torrent(patch.torrent, *reference);
  }
  add_torrent(layout.torrent, message);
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

  Layout layout{.release_document = to_bytes(as_bytes(message.release())), .torrent = torrent_in(message)};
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
                              torrent_in(patch)});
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

#include "engine/publish/layout_writer.h"

#include "engine/publish/object_filler.h"

namespace shoal {
namespace {

// Small, because an update fetches a whole block for each page that it lacks.
constexpr size_t kPageBlockSize = 64 * kKiB;

}  // namespace

Layout write_metadata(RepositoryWriter& writer, const Release& release, const Catalogue& catalogue,
                      Effort effort, const KeyRing& keys) {
  const Manifest& manifest = release.manifest;
  Bytes sealed;
  Layout layout{.release_document = to_bytes(keys.seal(release.document, sealed)), .key_ring = keys.wrap()};
  ObjectFiller filler(writer);
  BlockEncoder encoder;
  const auto add_block = [&](ByteView plain, const KeyRing& under) {
    if (plain.empty()) return;
    filler.add(under.seal(encoder.encode(plain, effort), sealed));
    layout.metadata.push_back({.plain_size = static_cast<uint32_t>(plain.size())});
  };

  for (const ByteView stream : {ByteView(manifest.entry_list), as_bytes(manifest.chunks)}) {
    Bytes pages;
    PageTree(stream).for_each_page([&](const Hash&, ByteView page) {
      if (pages.size() + page.size() > kPageBlockSize) {
        add_block(pages, keys);
        pages.clear();
      }
      append(pages, page);
    });
    add_block(pages, keys);
  }

  const std::vector<Location> locations = catalogue.locate(manifest.chunks);
  for (size_t page = 0; page < location_page_count(manifest.chunks.size()); ++page) {
    const Bytes plain = encode_location_page(page, manifest.chunks, catalogue.blocks, locations);
    layout.location_pages.push_back(sha256(plain));
    // In clear, so that whoever copies, caches or preloads the release needs no key.
    add_block(plain, {});
  }

  size_t block = 0;
  for (const Part& part : filler.finish()) layout.metadata[block++].stored = part;
  return layout;
}

}  // namespace shoal

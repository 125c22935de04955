#include "engine/repository/remote_release.h"

#include <deque>
#include <mutex>
#include <numeric>

#include "engine/repository/objects.h"
#include "protocol/limits.h"

namespace shoal {
namespace {

void require_consistent(bool holds) {
  if (!holds)
    fail(ErrorCode::damaged, "the layout does not match its release; the publisher must publish again");
}

}  // namespace

std::optional<ReleaseKey> find_key(const Context& context, const Offer& offer) {
  if (!offer.seal || offer.key || !context.held_keys) return offer.key;
  return context.held_keys->find(*offer.seal);
}

RemoteRelease::RemoteRelease(Context& context, Source& source, const Offer& offer)
    : context_(context),
      source_(source),
      offer_(offer),
      layout_(decode_layout(fetch_object(source, offer.layout))),
      metadata_offsets_{0} {
  for (const Block& block : layout_.metadata)
    metadata_offsets_.push_back(metadata_offsets_.back() + block.plain_size);
  located_pages_.resize(layout_.location_pages.size());
  if (const auto key = find_key(context, offer)) keys_ = KeyRing(*key, layout_.key_ring);
}

const KeyRing& RemoteRelease::keys() const {
  if (is_locked()) {
    fail(ErrorCode::waiting,
         "version {} is sealed and still locked; wait for its launch, or give its key (a studio gives "
         "--secret)",
         offer_.version);
  }
  return keys_;
}

Release RemoteRelease::header() const {
  Bytes opened;
  return open_release(keys().open(layout_.release_document, opened), offer_.release);
}

void RemoteRelease::read_metadata(std::span<const size_t> blocks,
                                  const std::function<void(size_t, ByteView)>& accept) {
  std::vector<BlockReader> readers(context_.threads);
  std::vector<Part> parts;
  std::vector<size_t> indexes;
  for (size_t i = 0; i < blocks.size(); ++i) {
    const auto& [stored, plain_size] = layout_.metadata[blocks[i]];
    if (const auto held = whole_objects_.find(stored.object.id); held != whole_objects_.end()) {
      require_consistent(stored.extent.end() <= held->second.size());
      accept(i,
             readers[0].read(keys_, ByteView(held->second).subspan(stored.extent.offset, stored.extent.size),
                             plain_size));
    } else {
      parts.push_back(stored);
      indexes.push_back(i);
    }
  }
  source_.read_parts(
      parts,
      [&](size_t part, ByteView bytes, unsigned worker) {
        accept(indexes[part],
               readers[worker].read(keys_, bytes, layout_.metadata[blocks[indexes[part]]].plain_size));
      },
      {});
}

Bytes RemoteRelease::read_level(std::span<const Chunk> pages, uint64_t offset, const PageMap& known,
                                ByteView draft) {
  struct Lacking {
    const Chunk* page;
    size_t at;
  };
  Bytes level;
  std::vector<size_t> blocks;
  std::vector<std::vector<Lacking>> lacking;
  for (const Chunk& page : pages) {
    const size_t at = level.size();
    const auto found = known.find(page.id);
    if (found != known.end() && found->second.size() == page.size) {
      append(level, found->second);
    } else if (at + page.size <= draft.size() && sha256(draft.subspan(at, page.size)) == page.id) {
      append(level, draft.subspan(at, page.size));
    } else if (page.size > 0) {
      const auto block = static_cast<size_t>(std::ranges::upper_bound(metadata_offsets_, offset + at) -
                                             metadata_offsets_.begin()) -
                         1;
      require_consistent(block < layout_.first_location_block() &&
                         offset + at + page.size <= metadata_offsets_[block + 1]);
      if (blocks.empty() || blocks.back() != block) {
        blocks.push_back(block);
        lacking.emplace_back();
      }
      lacking.back().push_back({&page, at});
      level.resize(at + page.size);
    }
  }
  read_metadata(blocks, [&](size_t index, ByteView plain) {
    for (const auto& [page, at] : lacking[index]) {
      const ByteView bytes = plain.subspan(offset + at - metadata_offsets_[blocks[index]], page->size);
      check_hash(bytes, page->id);
      std::ranges::copy(bytes, &level[at]);
    }
  });
  return level;
}

Bytes RemoteRelease::read_stream(const PageRoot& root, uint64_t offset, uint64_t max_size,
                                 std::span<const ByteView> similar, ByteView draft) {
  std::deque<PageTree> trees;
  PageMap known;
  for (const ByteView stream : similar) {
    trees.emplace_back(stream).for_each_page(
        [&](const Hash& id, ByteView bytes) { known.emplace(id, bytes); });
  }
  std::vector<Chunk> pages{root.page};
  for (uint32_t depth = root.depth;; --depth) {
    const uint64_t size = total_size(pages);
    require_consistent(size <= max_size);
    Bytes level = read_level(pages, offset, known, depth == 1 ? draft : ByteView());
    if (depth == 1) return level;
    offset += size;
    pages = decode_chunks(level);
  }
}

std::vector<Chunk> RemoteRelease::read_chunks(const Release& release, std::span<const ByteView> similar) {
  const Manifest& manifest = release.manifest;
  uint64_t offset = 0;
  PageTree(manifest.entry_list).for_each_page([&](const Hash&, ByteView page) { offset += page.size(); });
  return decode_chunks(read_stream(release.header.chunks, offset, manifest.chunk_count() * sizeof(Chunk),
                                   similar, as_bytes(manifest.chunks)));
}

Release RemoteRelease::fetch(std::span<const Release* const> similar) {
  Release release = header();
  std::vector<ByteView> entry_lists;
  std::vector<ByteView> chunk_lists;
  for (const Release* other : similar) {
    entry_lists.emplace_back(other->manifest.entry_list);
    chunk_lists.push_back(as_bytes(other->manifest.chunks));
  }
  std::vector<ObjectRef> objects;
  if (similar.empty()) {
    // Every page is needed, so one round of requests replaces one for each level.
    for (const Block& block : layout_.metadata) {
      if (std::ranges::find(objects, block.stored.object) == objects.end())
        objects.push_back(block.stored.object);
    }
    std::vector<Bytes> fetched = fetch_objects(source_, objects);
    for (size_t i = 0; i < objects.size(); ++i) whole_objects_[objects[i].id] = std::move(fetched[i]);
  }
  adopt_entries(release, read_stream(release.header.entries, 0, limits::kEntryListSize, entry_lists, {}));
  std::vector<Chunk> chunks = read_chunks(release, chunk_lists);
  // The last object is kept for its location pages.
  for (size_t i = 0; i + 1 < objects.size(); ++i) whole_objects_.erase(objects[i].id);
  adopt_chunks(release, std::move(chunks));
  return release;
}

std::vector<Chunk> RemoteRelease::correct_chunks(const Release& release) {
  return read_chunks(release, {});
}

void RemoteRelease::locate(std::span<const Chunk> chunks, std::span<const uint32_t> positions) {
  require_consistent(location_page_count(chunks.size()) == layout_.location_pages.size());
  locations_.resize(chunks.size());
  std::vector<bool> needed(located_pages_.size());
  for (const uint32_t position : positions) needed[position / kChunksPerLocationPage] = true;
  std::vector<size_t> pages;
  for (size_t page = 0; page < needed.size(); ++page) {
    if (needed[page] && !located_pages_[page]) pages.push_back(page);
  }
  read_location_pages(pages, [&](size_t page, ByteView plain) {
    decode_location_page(plain, page, chunks, blocks_, locations_);
    located_pages_[page] = true;
  });
}

std::vector<BlockRun> RemoteRelease::block_runs() {
  std::vector<size_t> pages(layout_.location_pages.size());
  std::iota(pages.begin(), pages.end(), 0);
  std::vector<std::vector<BlockRun>> by_page(pages.size());
  read_location_pages(pages, [&](size_t page, ByteView plain) { by_page[page] = decode_block_runs(plain); });
  std::vector<BlockRun> runs;
  for (const std::vector<BlockRun>& more : by_page) runs.insert(runs.end(), more.begin(), more.end());
  return runs;
}

void RemoteRelease::read_location_pages(std::span<const size_t> pages,
                                        const std::function<void(size_t, ByteView)>& accept) {
  std::vector<size_t> blocks;
  for (const size_t page : pages) blocks.push_back(layout_.first_location_block() + page);
  std::mutex mutex;
  read_metadata(blocks, [&](size_t index, ByteView plain) {
    check_hash(plain, layout_.location_pages[pages[index]]);
    const std::lock_guard lock(mutex);
    accept(pages[index], plain);
  });
}

DownloadPlan RemoteRelease::plan_download(std::span<const Chunk> chunks,
                                          std::span<const uint32_t> positions) {
  locate(chunks, positions);
  DownloadPlan plan;
  std::unordered_map<uint32_t, size_t> item_of_block;
  for (const uint32_t position : positions) {
    const auto [item, is_new] = item_of_block.try_emplace(locations_[position].block, plan.items.size());
    if (is_new) plan.items.emplace_back();
    plan.items[item->second].chunks.push_back(position);
  }
  for (DownloadPlan::Item& item : plan.items) {
    const Block& block = blocks_[locations_[item.chunks.front()].block];
    Part& part = plan.parts.emplace_back(block.stored);
    item.plain_size = block.plain_size;
    if (!offer_.seal && block.is_raw()) {
      uint32_t end = 0;
      item.plain_offset = block.plain_size;
      for (const uint32_t position : item.chunks) {
        item.plain_offset = std::min(item.plain_offset, locations_[position].offset);
        end = std::max(end, locations_[position].offset + chunks[position].size);
      }
      item.plain_size = end - item.plain_offset;
      part.extent = {part.extent.offset + item.plain_offset, item.plain_size};
    }
    plan.bytes += part.extent.size;
  }
  return plan;
}

void RemoteRelease::download(const DownloadPlan& plan, std::span<const Chunk> chunks,
                             const std::function<void(std::span<const FetchedChunk>)>& use,
                             const PartOptions& options) {
  std::vector<BlockReader> readers(context_.threads);
  const auto accept = [&](size_t index, ByteView stored, unsigned worker) {
    const DownloadPlan::Item& item = plan.items[index];
    ByteView plain;
    if (const auto error = catch_error(
            ErrorCode::damaged, [&] { plain = readers[worker].read(keys_, stored, item.plain_size); })) {
      fail(ErrorCode::damaged, "wrong bytes: expected={} actual={} ({})",
           chunks[item.chunks.front()].id.hex(), sha256(stored).hex(), error->what());
    }
    std::vector<FetchedChunk> fetched;
    for (const uint32_t position : item.chunks) {
      fetched.push_back(
          {position, plain.subspan(locations_[position].offset - item.plain_offset, chunks[position].size)});
      check_hash(fetched.back().bytes, chunks[position].id);
    }
    use(fetched);
  };
  source_.read_parts(plan.parts, accept, options);
}

}  // namespace shoal

// One release in a repository: its layout, its manifest and its chunks, each fetched as it is needed.
#pragma once

#include <unordered_map>

#include "engine/sources/source.h"
#include "protocol/layout.h"
#include "protocol/locations.h"
#include "protocol/offer.h"
#include "protocol/release.h"
#include "protocol/seal.h"

namespace shoal {

// The ranges of packs that hold some chunks.
struct DownloadPlan {
  struct Item {
    uint32_t plain_offset = 0;  // of the part within its block; raw blocks are fetched only in part
    uint32_t plain_size = 0;
    std::vector<uint32_t> chunks;
  };
  std::vector<Part> parts;
  std::vector<Item> items;  // one for each part
  uint64_t bytes = 0;
};

struct FetchedChunk {
  uint32_t position = 0;
  ByteView bytes;  // checked, and lent for the call
};

// Turns a stored block into its plain bytes, as BlockDecoder does. One for each thread.
class BlockReader {
 public:
  ByteView read(const KeyRing& keys, ByteView stored, size_t plain_size) {
    return decoder_.decode(keys.open(stored, opened_), plain_size);
  }

 private:
  BlockDecoder decoder_;
  Bytes opened_;
};

// The offer's own key, or the one that the context holds for it.
std::optional<ReleaseKey> find_key(const Context& context, const Offer& offer);

// One thread at a time. Calls throw as Source does, or `damaged` if the signed data contradicts itself;
// they may be repeated after a failure. `context` and `source` must outlive it. A sealed release is opened
// with the offer's key or one that the context holds; without it, calls that need it throw `waiting`.
class RemoteRelease {
 public:
  // Fetches the layout's root.
  RemoteRelease(Context& context, Source& source, const Offer& offer);

  const Layout& layout() const { return layout_; }
  const Offer& offer() const { return offer_; }
  bool is_locked() const { return offer_.seal && !keys_.own(); }
  const KeyRing& keys() const;
  // The release without its manifest.
  Release header() const;

  // Where all of the release's chunks lie. Needs no key.
  std::vector<BlockRun> block_runs();

  // The whole release. Pages that it shares with `similar` ones are not fetched.
  Release fetch(std::span<const Release* const> similar = {});
  // For a release that has its entries, and a draft of its chunks: fetches the pages where the draft is
  // wrong.
  std::vector<Chunk> correct_chunks(const Release& release);

  // Fetches the location pages that cover these positions in `chunks`, the release's list.
  void locate(std::span<const Chunk> chunks, std::span<const uint32_t> positions);
  // For a position that was located.
  Location location(uint32_t position) const { return locations_[position]; }
  const BlockTable& blocks() const { return blocks_; }

  // Locates `positions`, which name different chunks. Only the sizes in `chunks` matter yet.
  DownloadPlan plan_download(std::span<const Chunk> chunks, std::span<const uint32_t> positions);
  // Calls `use` with each block's chunks, from several threads at once.
  void download(const DownloadPlan& plan, std::span<const Chunk> chunks,
                const std::function<void(std::span<const FetchedChunk>)>& use,
                const PartOptions& options = {.counts_as_progress = true});

 private:
  using PageMap = std::unordered_map<Hash, ByteView>;

  void read_metadata(std::span<const size_t> blocks,
                     const std::function<void(size_t index, ByteView plain)>& accept);
  void read_location_pages(std::span<const size_t> pages,
                           const std::function<void(size_t page, ByteView plain)>& accept);
  Bytes read_level(std::span<const Chunk> pages, uint64_t offset, const PageMap& known, ByteView draft);
  Bytes read_stream(const PageRoot& root, uint64_t offset, uint64_t max_size,
                    std::span<const ByteView> similar, ByteView draft);
  std::vector<Chunk> read_chunks(const Release& release, std::span<const ByteView> similar);

  Context& context_;
  Source& source_;
  Offer offer_;
  Layout layout_;
  KeyRing keys_;
  std::vector<uint64_t> metadata_offsets_;  // of each block's plain bytes, and then their total
  std::unordered_map<Hash, Bytes> whole_objects_;
  BlockTable blocks_;
  std::vector<Location> locations_;
  std::vector<bool> located_pages_;
};

// A whole manifest, with the means to fetch its chunks.
struct StoredRelease {
  RemoteRelease remote;
  Release release;

  StoredRelease(Context& context, Source& source, const Offer& offer)
      : remote(context, source, offer), release(remote.fetch()) {}
};

}  // namespace shoal

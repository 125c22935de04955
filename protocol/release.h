// A release: a small signed header that names a manifest by the roots of its two page trees.
// All functions are pure, and those that read throw `damaged` or `untrusted`.
#pragma once

#include <map>

#include "protocol/groups.h"
#include "protocol/keys.h"
#include "protocol/page_tree.h"

namespace shoal {

struct ReleaseHeader {
  std::string version;
  std::map<std::string, std::string> meta;
  PageRoot entries;
  PageRoot chunks;
  std::vector<Group> groups{main_group()};
  std::string requirements;  // as protocol/requirements.h writes them
  std::string blinding;      // of a sealed release: secret, so that its id confirms no guess
};

struct Manifest {
  Bytes entry_list;  // `entries` as they were signed; protobuf never promises to encode them the same twice
  std::vector<Entry> entries;
  std::vector<Chunk> chunks;

  std::span<const Chunk> chunks_of(const Entry& entry) const {
    return std::span(chunks).subspan(entry.first_chunk, entry.chunk_count);
  }
  size_t chunk_count() const { return entries.empty() ? 0 : entries.back().end_chunk(); }
  size_t file_count() const;
  uint64_t total_size() const;
  // The index of the file that holds a chunk, given by its position in `chunks`.
  uint32_t entry_of(uint32_t chunk) const;
  // Each chunk's offset in the files joined end to end, and then their total size.
  std::vector<uint64_t> chunk_offsets() const;
  // Throws `damaged` unless the chunks add up to the files.
  void check_chunks() const;
};

struct Release {
  Hash id;         // of the header's payload, so signing it again does not change it
  Bytes document;  // the signed header
  ReleaseHeader header;
  Manifest manifest;
};

// Completes a release from a manifest's `entries` and `chunks` and a header without its roots, and signs it.
Release sign_release(Manifest manifest, ReleaseHeader header, const std::string& title,
                     const PrivateKey& key);

// A release with no manifest yet, from a document that a channel vouches for by `id`.
Release open_release(ByteView document, const Hash& id);

// Give `release` its lists, in this order, after checking them against its header.
void adopt_entries(Release& release, Bytes entry_list);
void adopt_chunks(Release& release, std::vector<Chunk> chunks);

// The two halves of adopt_entries(). The first is far quicker, and is all that an EntryTable needs.
void adopt_entry_list(Release& release, Bytes entry_list);
void decode_entry_list(Release& release);

}  // namespace shoal
